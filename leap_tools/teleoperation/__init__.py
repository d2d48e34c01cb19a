"""Moves the arm by hand: input devices, and the driver that makes chunks of them."""
