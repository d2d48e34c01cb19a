"""The `leap` command."""
