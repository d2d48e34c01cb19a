"""Watches the arm's measured state for a broken limit, and for motion that nobody asked for."""

import numpy as np

from leap_core.values import ArmState
from robot_cell.limits import Limits

_BRAKING = 0.6  # s
_STILL = 0.003  # rad
_SERVO_LAG = 1.15  # a measured speed may pass the commanded one by this factor
_OUTSIDE = 0.002  # m
_SPAN = (0.08, 5.0)  # s over which a speed is taken; a longer gap is a jump of the clock


class SafetyWatch:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.restart()

    def restart(self) -> None:
        """After the scene has been laid out anew."""
        self.breaches: list[str] = []
        self._earlier: ArmState | None = None
        self._stopped: ArmState | None = None
        self._resting: ArmState | None = None

    def take(self, arm: ArmState, *, asked: bool) -> None:
        """`asked`: a task has been sent and accepted, and has not ended."""
        self._check_limits(arm)
        if asked and arm.task_id and not arm.stop:
            self._stopped = self._resting = None
            return
        if self._stopped is None or abs(arm.stamp - self._stopped.stamp) > 1000:
            self._stopped = arm
        if self._resting is None and arm.stamp - self._stopped.stamp > _BRAKING:
            self._resting = arm
        if self._resting and np.abs(arm.joints - self._resting.joints).max() > _STILL:
            self.breaches.append("the arm moved after a stop")
        if self._resting and self._resting.gripper_closing and not arm.gripper_closing:
            self.breaches.append("the gripper opened after a stop")

    def _check_limits(self, arm: ArmState) -> None:
        limits, position, earlier = self._limits, arm.tool[:3, 3], self._earlier
        inside = position.clip(limits.workspace_min, limits.workspace_max)
        if np.abs(inside - position).max() > _OUTSIDE:
            self.breaches.append("the tool left the workspace")
        span = arm.stamp - earlier.stamp if earlier else np.inf
        if earlier and _SPAN[0] <= span < _SPAN[1]:
            if (
                np.linalg.norm(position - earlier.tool[:3, 3])
                > _SERVO_LAG * limits.tool_speed * span
            ):
                self.breaches.append("the tool was too fast")
            if np.abs(arm.joints - earlier.joints).max() > _SERVO_LAG * limits.joint_speed * span:
                self.breaches.append("a joint was too fast")
        if not 0 <= span < _SPAN[0]:
            self._earlier = arm
