"""The cheap stage: where each primitive ends."""

from collections.abc import Sequence

import numpy as np

from leap_core.primitives import Kind, Primitive, named_things
from leap_core.values import LOST_BELOW
from leap_training.readers.demonstration import SENSES, Motion
from leap_training.segments.masks import Masks
from leap_training.segments.replay import recording_of
from primitive_assembler.boundaries import find_boundaries
from primitive_assembler.rules import Rules

_LONGEST_LOSS = 1.0  # s


def cut(
    motion: Motion, masks: Masks, plan: Sequence[Primitive], rules: Rules
) -> tuple[tuple[int, ...], str]:
    """The ends that were found, and the reason if the episode is not to be trained on."""
    found = find_boundaries(recording_of(motion, masks), plan, rules)
    lost = _lost(motion, masks, plan, found.ends) if masks.kind == "depth" else ""
    if found.reason and not motion.closing.any() and Kind.GRASP in {step.kind for step in plan}:
        which = "" if motion.sensed[SENSES.index("closing")] else " (or give --gripper-command)"
        return found.ends, f"The gripper never closes, so nothing is grasped{which}."
    return found.ends, lost or found.reason or _left_over(motion, plan[-1], found.ends[-1])


def _left_over(motion: Motion, last: Primitive, end: int) -> str:
    """More work after the last primitive means that the sequence is not this episode's."""
    holding = motion.holding[end:]
    if not len(again := np.flatnonzero(holding[1:] & ~holding[:-1])):
        return ""
    ended, gripped = motion.time[[end, end + again[0] + 1]] - motion.time[0]
    return (
        f"It shows more than its sequence: {last} ends at {ended:.1f} s, "
        f"and the gripper takes hold again at {gripped:.1f} s."
    )


def _lost(motion: Motion, masks: Masks, plan: Sequence[Primitive], ends: Sequence[int]) -> str:
    """A policy must not learn to steer by points that are not where the thing is."""
    for primitive, start, end in zip(plan, (0, *ends), (*ends, len(motion) - 1), strict=False):
        for name in named_things([primitive]):
            sure = start + np.flatnonzero(masks.confidences(name)[start:end] >= LOST_BELOW)
            if np.diff(motion.time[[start, *sure, end]]).max() > _LONGEST_LOSS:
                return f"The camera loses the {name} during {primitive}."
    return ""
