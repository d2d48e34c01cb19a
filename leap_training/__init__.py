"""Offline scripts behind `leap-train`. Nothing that runs on the robot imports them."""
