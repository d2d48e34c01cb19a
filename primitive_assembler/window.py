"""The rules' causal form: it takes one frame at a time, and knows nothing of the next."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from leap_core import regions
from leap_core.arrays import Points
from leap_core.primitives import Primitive
from leap_core.values import ArmState
from primitive_assembler.recording import Recording
from primitive_assembler.rule_run import Run, plan_signals, slot_of
from primitive_assembler.rules import Rules


class Switch:
    """Watches one primitive of a plan, on trajectory time: a hold adds no frame and no time."""

    def __init__(self, rules: Rules, plan: Sequence[Primitive], index: int) -> None:
        self.run = Run(rules, plan[index].kind)
        self._fixed = plan_signals(plan, index) | {"last_frame": lambda: np.False_}
        self._start: float | None = None
        self._slot = -np.inf
        self.elapsed = 0.0

    def update(self, arm: ArmState, points: Points, target: Points | None) -> bool:
        """Whether the primitive is over. `points` are its object's."""
        if self._start is None:
            self._start = arm.trajectory_time
        self.elapsed, slot = arm.trajectory_time - self._start, slot_of(arm.trajectory_time)
        if slot <= self._slot:
            return False
        self._slot = slot
        middle = cache(lambda: regions.centre(points))
        signals = self._fixed | {
            "time": lambda: np.array([self.elapsed]),
            "position": lambda: arm.tool[None, :3, 3],
            "orientation": lambda: arm.tool[None, :3, :3],
            "opening": lambda: np.array([arm.gripper_opening]),
            "closing": lambda: np.array([arm.gripper_closing]),
            "holding": lambda: np.array([arm.holding]),
            "has_grip_sensor": lambda: np.True_,
            "force": lambda: arm.force[None],
        }
        if len(points):
            signals["object"] = lambda: middle()[None]
        if len(points) and target is not None and len(target):
            signals["target"] = lambda: regions.centre(target)[None]
            signals["inside_target"] = lambda: np.array([regions.depth_inside(target, middle())])
        return bool(self.run.ended(signals)[0])


def replay(
    recording: Recording, plan: Sequence[Primitive], index: int, start: int, rules: Rules
) -> int | None:
    """The frame at which the live form would end a primitive of a recording with live senses."""
    switch, primitive = Switch(rules, plan, index), plan[index]
    outline = recording.outlines.get(primitive.target)
    if outline is not None:
        outline = outline - regions.centre(outline)
    for frame in range(start, len(recording.time)):
        target = None if outline is None else outline + recording.middles[primitive.target][frame]
        thing = recording.middles[primitive.object][frame, None]
        if switch.update(recording.arm(frame), thing, target):
            return frame
    return None
