"""Turns joint waypoints into one smooth command for each servo cycle."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from leap_core.arrays import Floats, Pose
from robot_cell import kinematics
from robot_cell.limits import SPEED_HEADROOM, Limits


class Waypoint(NamedTuple):
    time: float
    joints: Floats
    gripper_closing: bool


class _MovingAverage:
    def __init__(self, duration: float, cycle: float, value: Floats) -> None:
        self._samples = np.tile(value, (math.ceil(duration / cycle), 1))
        self._oldest = 0

    def __len__(self) -> int:
        return len(self._samples)

    def __call__(self, value: Floats) -> Floats:
        self._samples[self._oldest] = value
        self._oldest = (self._oldest + 1) % len(self._samples)
        return np.asarray(self._samples.sum(axis=0) / len(self._samples))


class Interpolator:
    """A reference runs along the waypoints within the speed limits; two moving averages follow it.

    Averaging a speed-limited signal bounds acceleration and jerk whatever the waypoints are, and
    cannot overshoot them. Where a limit slows the reference, trajectory time slows with it.
    """

    def __init__(
        self, limits: Limits, tool: Pose, cycle: float, joints: Floats, time: float = 0.0
    ) -> None:
        self._limits = limits
        self._tool = tool
        self._cycle = cycle
        self._path: deque[Waypoint] = deque()
        self._filters = (
            _MovingAverage(2 * limits.joint_speed / limits.joint_acceleration, cycle, joints),
            _MovingAverage(2 * limits.joint_acceleration / limits.joint_jerk, cycle, joints),
        )
        self._cycles_to_rest = 0
        self.reference = joints.copy()
        self.command = joints.copy()
        self.time = time
        self.gripper_closing: bool | None = None  # None until a waypoint says

    @property
    def moving(self) -> bool:
        return bool(self._path) or self._cycles_to_rest > 0

    def follow(self, path: list[Waypoint]) -> None:
        """Replace what is left of the path. Waypoints must lie after `time`."""
        self._path = deque(path)

    def step(self, speed_scale: float, force: Floats) -> Floats:
        """Advance one cycle and return the joint command."""
        if self._path:
            self._advance(speed_scale, force)
            self._cycles_to_rest = sum(map(len, self._filters))
        elif self._cycles_to_rest == 0:
            return self.command
        self._cycles_to_rest -= 1
        self.command = self._filters[1](self._filters[0](self.reference))
        return self.command

    def _advance(self, speed_scale: float, force: Floats) -> None:
        limits, goal = self._limits, self._path[0]
        self.gripper_closing = goal.gripper_closing
        change = goal.joints - self.reference
        twist = kinematics.jacobian(kinematics.link_frames(self.reference, self._tool)) @ change
        remaining = goal.time - self.time
        duration = max(
            remaining,
            SPEED_HEADROOM * math.hypot(*twist[:3]) / limits.tool_speed,
            SPEED_HEADROOM * math.hypot(*twist[3:]) / limits.tool_turn_rate,
            np.abs(change).max() / limits.joint_speed,
        )
        share = min(1.0, self._cycle * speed_scale / duration)
        pressing = math.hypot(*force) > limits.contact_force and twist[:3] @ force < 0
        # Held back, it gets no nearer, so `share` stays small and no corner of the path is cut.
        if not pressing:
            self.reference = self.reference + share * change
        self.time += share * remaining
        if share > 1 - 1e-6:
            self.time = goal.time
            self._path.popleft()
