"""Asking a vision-language model for a plan, and checking its answer against the user's words."""
