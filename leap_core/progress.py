"""What has happened since a primitive began, for the policy and for the checks of its outcome."""

import numpy as np
from scipy.spatial.transform import Rotation

from leap_core import regions
from leap_core.arrays import Points
from leap_core.values import ArmState

END_STOP = 8.0  # N at which the expert, and so a policy, ends a push or a press


class Progress:
    def __init__(self, arm: ArmState, points: Points) -> None:
        self._started_at = arm.trajectory_time
        self._object_start = regions.centre(points)
        self._holding = arm.holding
        self._tool = arm.tool
        self._turn = np.eye(3)
        self.hauled = np.zeros(3)  # the tool's displacement while it held something
        self.turned = np.zeros(3)  # and its rotation vector
        self.peak_turn = self.peak_force = 0.0
        self.pressed_at = arm.tool[:3, 3]  # the tool, when it felt the most force
        self.update(arm, points)

    def update(self, arm: ArmState, points: Points) -> None:
        """Take in a frame; `points` are the primitive's object."""
        position, force = arm.tool[:3, 3], float(np.linalg.norm(arm.force))
        if arm.holding and self._holding:
            self.hauled = self.hauled + position - self._tool[:3, 3]
            self._turn = arm.tool[:3, :3] @ self._tool[:3, :3].T @ self._turn
            self.turned = Rotation.from_matrix(self._turn).as_rotvec()
            self.peak_turn = max(self.peak_turn, float(np.linalg.norm(self.turned)))
        self._tool, self._holding = arm.tool, arm.holding
        if force > self.peak_force:
            self.peak_force, self.pressed_at = force, position
        self.elapsed = arm.trajectory_time - self._started_at
        self.object_shift = regions.centre(points) - self._object_start
