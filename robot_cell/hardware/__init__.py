"""Drivers for the UR5e and the Robotiq 2F-85."""
