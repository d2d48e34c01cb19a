"""The sliding window that rules read."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leap_core import regions
from leap_core.arrays import Floats, Points
from leap_core.progress import Progress
from leap_core.values import ArmState

SPAN = 0.2  # s of trajectory time
_SPACING = 0.01  # s of trajectory time between samples


@dataclass(frozen=True, eq=False)
class Window:
    """Arrays run from the oldest sample to the newest. All units are SI, in base_link."""

    time: Floats  # trajectory time
    position: Floats  # N×3, of the tool
    force: Floats  # N×3
    gripper_opening: Floats
    gripper_closing: NDArray[np.bool_]
    holding: NDArray[np.bool_]
    target_offset: Floats  # between the object's and the target's middles; inf without a target
    inside_target: Floats  # how far the object's middle is inside the target's outline
    # Since the primitive began:
    since_grip: Floats  # the tool's displacement since it last took hold or let go
    object_travel: float
    peak_force: float
    from_peak_force: float  # the tool's distance from where it felt that force

    @property
    def sideways_speed(self) -> float:
        distance = np.linalg.norm(self.position[-1, :2] - self.position[0, :2])
        return float(distance / (self.time[-1] - self.time[0]))


class _Sample(NamedTuple):
    time: float
    position: Floats
    force: Floats
    gripper_opening: float
    gripper_closing: bool
    holding: bool
    target_offset: float
    inside_target: float


class History:
    """One primitive's samples, on trajectory time: a hold adds none, and slow motion fewer."""

    def __init__(self, arm: ArmState, points: Points) -> None:
        self.progress = Progress(arm, points)
        self._samples: deque[_Sample] = deque()

    def add(self, arm: ArmState, points: Points, target: Points | None) -> Window | None:
        """The new window, or None while it is not full or trajectory time stands still."""
        self.progress.update(arm, points)
        now, samples = arm.trajectory_time, self._samples
        if samples and now < samples[-1].time + _SPACING:
            return None
        middle, offset, inside = regions.centre(points), np.inf, -np.inf
        if target is not None:
            offset = float(np.linalg.norm((regions.centre(target) - middle)[:2]))
            inside = regions.depth_inside(target, middle)
        gripper = arm.gripper_opening, arm.gripper_closing, arm.holding
        samples.append(_Sample(now, arm.tool[:3, 3], arm.force, *gripper, offset, inside))
        oldest = now - SPAN + _SPACING
        while len(samples) > 1 and samples[1].time <= oldest:
            samples.popleft()
        if samples[0].time > oldest:
            return None
        columns = zip(_Sample._fields, zip(*samples, strict=True), strict=True)
        return Window(
            **{name: np.array(values) for name, values in columns},
            since_grip=self.progress.since_grip,
            object_travel=float(np.linalg.norm(self.progress.object_shift)),
            peak_force=self.progress.peak_force,
            from_peak_force=self.progress.from_peak_force,
        )
