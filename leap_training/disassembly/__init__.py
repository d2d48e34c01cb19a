"""Cuts demonstrations into masked primitives, with the live loop's planners, tracker and rules."""

from leap_training.disassembly.run import Summary, disassemble
from leap_training.disassembly.settings import Settings

__all__ = ["Settings", "Summary", "disassemble"]
