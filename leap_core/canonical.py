"""PrimitiveVLA's canonical representation: a primitive's one sentence, and two coloured masks."""

from dataclasses import dataclass

import numpy as np

from leap_core.arrays import Rgb
from leap_core.primitives import OBJECT_COLOUR, TARGET_COLOUR, Kind, canonical_instruction
from leap_core.progress import Progress
from leap_core.values import ArmState, Patch, Track


@dataclass(frozen=True, eq=False)
class Canonical:
    """All that a policy is told. No name of a thing or a task reaches it."""

    kind: Kind
    arm: ArmState
    object: Track
    target: Track | None
    progress: Progress

    @property
    def instruction(self) -> str:
        return canonical_instruction(self.kind)


def masked_image(rgb: Rgb, thing: Patch, target: Patch | None) -> Rgb:
    """The picture with the object tinted green and the target red."""
    image = rgb.copy()
    for patch, (_, colour) in ((target, TARGET_COLOUR), (thing, OBJECT_COLOUR)):
        if patch is not None:
            window = image[patch.window]
            window[patch.pixels] = window[patch.pixels] // 2 + np.array(colour, np.uint8) // 2
    return image
