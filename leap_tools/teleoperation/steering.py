"""Turns stick deflections into a target that the arm follows closely."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats, Pose
from leap_core.geometry import angle_between, make_pose
from leap_core.values import ArmState, Chunk

SPEED = 0.08  # m/s at full deflection
TURN_RATE = 0.5  # rad/s
# The target never leads the arm by more, so a slowed or blocked arm has nothing to catch up on.
LEASH = 0.02  # m
_TURN_LEASH = 0.12  # rad
_PERIOD = 0.1  # s between waypoints
_WAYPOINTS = 3  # the later ones serve when a chunk comes late
_LONGEST_TICK = 0.1  # s


class Steering:
    def __init__(self, task_id: str, arm: ArmState, low: ArrayLike, high: ArrayLike) -> None:
        self.task_id = task_id
        self._workspace = np.array(low), np.array(high)
        self._target = arm.reference
        self.gripper_closing = arm.gripper_closing or arm.holding  # taking over drops nothing

    def move(self, motion: Floats, elapsed: float, arm: ArmState) -> None:
        step = motion * min(elapsed, _LONGEST_TICK)
        position = np.clip(self._target[:3, 3] + SPEED * step[:3], *self._workspace)
        turn = Rotation.from_rotvec(TURN_RATE * step[3:]).as_matrix()
        target = make_pose(position, turn @ self._target[:3, :3])
        if _strain(target, arm.reference) <= max(1.0, _strain(self._target, arm.reference)):
            self._target = target

    def chunk(self, arm: ArmState) -> Chunk:
        return Chunk(
            task_id=self.task_id,
            primitive_index=0,
            observed_at=arm.stamp,
            start=arm.trajectory_time + _PERIOD,
            period=_PERIOD,
            waypoints=np.tile(self._target, (_WAYPOINTS, 1, 1)),
            gripper_closing=np.full(_WAYPOINTS, self.gripper_closing),
        )


def _strain(target: Pose, reference: Pose) -> float:
    distance = float(np.linalg.norm((target - reference)[:3, 3]))
    return max(distance / LEASH, angle_between(target, reference) / _TURN_LEASH)
