"""How the scripted expert moves: by where things are, not by a clock, so a policy can copy it."""

import numpy as np
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats, Pose
from leap_core.geometry import make_pose
from leap_core.values import ArmState
from robot_cell.sim.cell import SimulatedCell

_STEP = 0.027  # m a period
_TURN = 0.1  # rad a period
_GAIN = 0.5
_FUNNEL = 2.0  # m of height kept for each m of sideways error


class Steering:
    """Each motion returns the next waypoint."""

    def __init__(self, cell: SimulatedCell) -> None:
        self._cell = cell

    @property
    def arm(self) -> ArmState:
        return self._cell.state(0.0)

    @property
    def position(self) -> Floats:
        return self.arm.reference[:3, 3]

    @property
    def rotation(self) -> Floats:
        return self.arm.reference[:3, :3]

    def distance(self, goal: Floats) -> float:
        return float(np.linalg.norm(self.position - goal))

    def angle(self, rotation: Floats) -> float:
        return float(Rotation.from_matrix(rotation @ self.rotation.T).magnitude())

    def toward(self, goal: Floats, rotation: Floats, step: float = _STEP) -> Pose:
        reference = self.arm.reference
        turn = Rotation.from_matrix(rotation @ reference[:3, :3].T).as_rotvec()
        return make_pose(
            reference[:3, 3] + _limit(_GAIN * (goal - reference[:3, 3]), step),
            Rotation.from_rotvec(_limit(_GAIN * turn, _TURN)).as_matrix() @ reference[:3, :3],
        )

    def along(self, point: Floats, direction: Floats, step: float, rotation: Floats) -> Pose:
        """One step on the line through `point`, and back towards that line."""
        on_line = point + direction * ((self.position - point) @ direction)
        return self.toward(on_line + direction * step / _GAIN, rotation)

    def descend(self, goal: Floats, rotation: Floats, cruise: float, floor: float) -> Pose:
        """Travel at `cruise`, sideways only above `floor`, and come down through a funnel."""
        position = self.position
        error = np.linalg.norm(goal[:2] - position[:2]) + 0.08 * self.angle(rotation)
        funnel = goal[2] + _FUNNEL * max(0.0, error - 0.008)
        freedom = np.clip(1 - (min(floor, funnel - 0.04) - position[2]) / 0.05, 0, 1)
        sideways = freedom * _limit(goal[:2] - position[:2], _STEP / _GAIN)
        rise = np.clip(min(funnel, max(cruise, position[2])) - position[2], -0.05, 0.05)
        return self.toward(position + np.append(sideways, rise), rotation)


def _limit(vector: Floats, length: float) -> Floats:
    return vector * min(1.0, length / max(float(np.linalg.norm(vector)), 1e-9))
