"""What disassembly leaves behind, and how training reads it. Nothing here loads a model."""

from leap_training.segments.folder import Outcome, read_outcomes
from leap_training.segments.replay import Sample, recordings, samples

__all__ = ["Outcome", "Sample", "read_outcomes", "recordings", "samples"]
