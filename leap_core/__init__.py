"""Value types, geometry and plumbing shared by every leap_ros node."""
