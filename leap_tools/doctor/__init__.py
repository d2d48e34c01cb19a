"""`leap doctor`: checks everything that a task needs, moves nothing, and names each fix."""
