"""The L515s, through pyrealsense2."""
