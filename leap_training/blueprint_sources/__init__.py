"""Recorded episodes as rows for the blueprint planner: first frame, task and steps."""
