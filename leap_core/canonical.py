"""PrimitiveVLA's canonical representation: a primitive's one sentence, and two coloured masks."""

from dataclasses import dataclass
from operator import attrgetter

import cv2
import numpy as np

from leap_core import regions
from leap_core.arrays import Rgb
from leap_core.geometry import make_pose, tool_down
from leap_core.primitives import OBJECT_COLOUR, TARGET_COLOUR, Kind, canonical_instruction
from leap_core.progress import Progress
from leap_core.values import STROKE, ArmState, Patch, Track


@dataclass(frozen=True, eq=False)
class Canonical:
    """All that a policy is told. No name of a thing or a task reaches it."""

    kind: Kind
    arm: ArmState
    object: Track
    target: Track | None
    progress: Progress
    pictures: tuple[Rgb, Rgb] | None = None  # scene and wrist
    direct: str = ""  # the baseline: this whole instruction in place of the sentence and the masks
    following: Kind | None = None  # the next primitive: a grasp before a twist lifts nothing

    @property
    def instruction(self) -> str:
        return self.direct or canonical_instruction(self.kind)

    def picture(self, *, wrist: bool) -> Rgb:
        if self.pictures is None:
            raise ValueError("this moment came without pictures")
        if self.direct:
            return self.pictures[wrist]
        patch = attrgetter("wrist" if wrist else "scene")
        target = patch(self.target) if self.target else None
        return masked_image(self.pictures[wrist], patch(self.object), target)


def blank_canonical() -> Canonical:
    """Something of the right shapes, to warm a model up with."""
    pose, black = make_pose((0.4, 0.0, 0.3), tool_down()), np.zeros((480, 640, 3), np.uint8)
    arm = ArmState(0.0, np.zeros(6), pose, pose, np.zeros(3), STROKE, False, False, False, 0.0)
    thing = Track("", regions.disc(np.array([0.5, 0.0, 0.0])))
    return Canonical(Kind.GRASP, arm, thing, None, Progress(arm, thing.points), (black, black))


def masked_image(rgb: Rgb, thing: Patch, target: Patch | None) -> Rgb:
    """The picture with the object tinted green and the target red."""
    image = rgb.copy()
    for patch, (_, colour) in ((target, TARGET_COLOUR), (thing, OBJECT_COLOUR)):
        if patch is not None and patch.pixels.size:
            window = image[patch.window]
            tint = np.arange(256, dtype=np.uint8)[:, None, None] // 2 + np.array(colour, "u1") // 2
            cv2.copyTo(cv2.LUT(window, tint), patch.pixels.astype(np.uint8), window)
    return image
