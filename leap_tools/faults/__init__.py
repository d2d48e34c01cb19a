"""Faults injected into a whole running graph: `leap bench faults` and `leap bench diagnosis`."""
