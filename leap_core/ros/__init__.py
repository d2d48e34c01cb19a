"""The ROS side of `leap_core`: topics, conversions and what every node has in common."""
