"""Plans made of pictures. Optional: the main loop runs without it."""
