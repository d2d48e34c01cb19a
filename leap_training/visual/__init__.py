"""Training and scoring of the visual planner."""
