"""What the operator asks for, whichever device they hold."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from leap_core.arrays import Floats


class Button(Enum):
    GRIPPER = auto()
    CONFIRM = auto()  # start or keep an episode; take a shot
    DISCARD = auto()
    FREEDRIVE = auto()
    RESET = auto()
    QUIT = auto()


@dataclass(frozen=True, eq=False)
class Intent:
    """`motion` is forward, left and up, then turns about those axes, each from -1 to 1."""

    motion: Floats = field(default_factory=lambda: np.zeros(6))
    presses: tuple[Button, ...] = ()

    def __or__(self, other: "Intent") -> "Intent":
        return Intent((self.motion + other.motion).clip(-1, 1), self.presses + other.presses)
