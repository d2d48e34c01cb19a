"""The arm, the gripper and the cameras, and the guard in front of them."""
