"""Runs a policy on the canonical representation and sends its chunks to the arm."""
