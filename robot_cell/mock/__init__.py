"""Loopback emulators of the UR controller and the gripper, backed by the simulator."""
