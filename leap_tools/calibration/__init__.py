"""`leap calibrate`: where both cameras are, from pictures of a printed board."""
