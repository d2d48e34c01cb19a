"""A scripted demonstrator. It reads the simulator's true state, so it only ever makes data."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats, Pose
from leap_core.geometry import heading, make_pose, tool_down, transform
from leap_core.values import ArmState
from robot_cell.sim import props, truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.tasks import CLOSED

Action = tuple[Pose, bool]  # the next waypoint, and whether the gripper closes
PERIOD = 0.1  # s

_STEP = 0.027  # m a period
_TURN = 0.1  # rad a period
_GAIN = 0.5
_FUNNEL = 2.0  # m of height kept for each m of sideways error
_CRUISE = 0.3  # m, above the cabinet and what stands on it
_LEAN = np.radians(40)  # keeps the gripper's body off the cabinet while it pushes


class Expert:
    """Steers by where things are rather than by a clock, so that a policy can copy it."""

    def __init__(self, cell: SimulatedCell) -> None:
        self._cell = cell
        self._world = cell.world

    @property
    def _arm(self) -> ArmState:
        return self._cell.state(0.0)

    @property
    def _position(self) -> Floats:
        return self._arm.reference[:3, 3]

    def actions(self) -> Iterator[Action]:
        for thing, place in self._world.task.goals:
            if place == CLOSED:
                yield from self._close_drawer(thing)
            else:
                yield from self._grasp(thing)
                yield from self._put(place)

    def _toward(self, goal: Floats, rotation: Floats, step: float = _STEP) -> Pose:
        reference = self._arm.reference
        turn = Rotation.from_matrix(rotation @ reference[:3, :3].T).as_rotvec()
        return make_pose(
            reference[:3, 3] + _limit(_GAIN * (goal - reference[:3, 3]), step),
            Rotation.from_rotvec(_limit(_GAIN * turn, _TURN)).as_matrix() @ reference[:3, :3],
        )

    def _descend(self, goal: Floats, rotation: Floats, cruise: float, floor: float) -> Pose:
        """Travel at `cruise`, sideways only above `floor`, and come down through a funnel."""
        position = self._position
        turn = Rotation.from_matrix(rotation @ self._arm.reference[:3, :3].T).magnitude()
        error = np.linalg.norm(goal[:2] - position[:2]) + 0.08 * turn
        funnel = goal[2] + _FUNNEL * max(0.0, error - 0.008)
        freedom = np.clip(1 - (min(floor, funnel - 0.04) - position[2]) / 0.05, 0, 1)
        sideways = freedom * _limit(goal[:2] - position[:2], _STEP / _GAIN)
        rise = np.clip(min(funnel, max(cruise, position[2])) - position[2], -0.05, 0.05)
        return self._toward(position + np.append(sideways, rise), rotation)

    def _near(self, goal: Floats, tolerance: float) -> bool:
        return bool(np.linalg.norm(self._position - goal) < tolerance)

    def _grasp(self, thing: str) -> Iterator[Action]:
        symmetry, yaw = props.PROPS[thing].symmetry, 0.0
        if symmetry:
            across = heading(truth.pose_of(self._world, thing)) + np.pi / 2
            now = heading(self._arm.reference)
            yaw = now + (across - now + symmetry / 2) % symmetry - symmetry / 2
        centre = truth.centre_of(self._world, thing)
        goal = np.append(centre[:2], max(0.018, 2 * centre[2] - 0.024))
        while not self._near(goal, 0.006):
            yield self._descend(goal, tool_down(yaw), 0.14, 0.12), False
        while not self._arm.holding:
            yield self._toward(goal, tool_down(yaw)), True

    def _put(self, place: str) -> Iterator[Action]:
        floor = truth.surface_of(self._world, place)[1][:3, 3]
        hang = self._position[2]
        goal = floor + np.array([0, 0, hang + 0.008])
        over = max(0.11, floor[2] + (0.1 if place.endswith("drawer") else 0.05)) + hang
        while not self._near(goal, 0.006):
            # A high place is only in the way once the hand is close to it.
            distance = np.linalg.norm(goal[:2] - self._position[:2])
            clear = max(0.1 + hang, over - 0.01 - max(0.0, float(distance) - 0.3))
            low = self._position[2] < hang + 0.04 and distance > 0.05
            rotation = self._arm.reference[:3, :3] if low else tool_down()
            yield self._descend(goal, rotation, over, clear), True
        while self._arm.gripper_opening < 0.074:
            yield self._toward(goal, tool_down()), False
        yield from self._withdraw(goal + np.array([0, 0, 0.13]), tool_down(), closing=False)

    def _close_drawer(self, drawer: str) -> Iterator[Action]:
        pose, rotation = truth.pose_of(self._world, drawer), tool_down(lean=_LEAN)
        inward = pose[:3, 1]
        handle = transform(pose, np.array([0, -props.HANDLE_REACH, props.DRAWER_HEIGHT / 2]))
        start = handle - 0.045 * inward
        while not self._near(start, 0.012):
            yield self._descend(start, rotation, _CRUISE, 0.28), True
        while self._arm.force @ inward > -8 or truth.opening_of(self._world, drawer) > 0.005:
            speed = np.interp(truth.opening_of(self._world, drawer), (0.02, 0.07), (0.005, 0.014))
            on_line = start + inward * ((self._position - start) @ inward)
            yield self._toward(on_line + inward * speed / _GAIN, rotation), True
        away = self._position - 0.13 * inward + np.array([0, 0, 0.05])
        yield from self._withdraw(away, rotation, closing=True)

    def _withdraw(self, goal: Floats, rotation: Floats, *, closing: bool) -> Iterator[Action]:
        while not self._near(goal, 0.004):
            yield self._toward(goal, rotation, step=0.02), closing


def _limit(vector: Floats, length: float) -> Floats:
    return vector * min(1.0, length / max(float(np.linalg.norm(vector)), 1e-9))
