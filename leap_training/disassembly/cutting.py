"""The cheap stage: where each primitive ends."""

from collections.abc import Sequence

import numpy as np

from leap_core.failures import TaskError
from leap_core.primitives import Primitive, named_things
from leap_training.readers.demonstration import Motion
from leap_training.segments.masks import Masks
from primitive_assembler.monitor import SwitchMonitor
from primitive_assembler.rules import Rules


def cut(
    motion: Motion, masks: Masks, plan: Sequence[Primitive], rules: Rules
) -> tuple[tuple[int, ...], str]:
    """The ends that were found, and the reason if the episode is not to be trained on."""
    if masks.kind != "depth":
        return (), masks.missing
    ends = []
    try:
        monitor = SwitchMonitor(plan, rules, np.inf)
        for frame in range(len(motion)):
            tracks = {name: masks.track(frame, name) for name in named_things(plan)}
            if not monitor.finished and monitor.update(motion.arm(frame), tracks):
                ends.append(frame)
    except TaskError as error:
        return tuple(ends), error.text
    return tuple(
        ends
    ), "" if monitor.finished else f"The recording ends before {plan[len(ends)]} does."
