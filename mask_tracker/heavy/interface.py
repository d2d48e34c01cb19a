"""What a heavy tracker is given and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from leap_core.arrays import Mask, Rgb


@dataclass(frozen=True, eq=False)
class View:
    """One camera's picture. `given` has the first mask of each object that joins here, by index."""

    rgb: Rgb
    given: Mapping[int, Mask] = field(default_factory=dict)


class HeavyTracker(Protocol):
    def start(self, cameras: int, objects: int) -> None:
        """Forget everything, and expect this many views a step."""

    def step(self, views: Sequence[View]) -> list[Mask]:
        """Objects×H×W for each view. An object that a camera was never given has an empty mask."""
