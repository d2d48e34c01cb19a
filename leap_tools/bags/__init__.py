"""rosbag2 files: what a task's bag holds, and how it is written and read."""
