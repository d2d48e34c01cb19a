"""The scripted expert with a person's flaws: tremor, a pace of its own, pauses and regrasps."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats, Pose
from leap_core.geometry import make_pose
from leap_core.primitives import Kind
from leap_training.expert import PERIOD, Action, Expert
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell

_TREMOR = np.repeat([0.0015, np.radians(0.5)], 3)  # m and rad: the deviation on each axis
_PACE = (0.6, 1.0)  # of the expert's
_PAUSE = (0.3, 1.5)  # s
_PAUSES = 0.2  # a second
_REGRASPS = 0.4  # of all grips
_MISSES = 0.25  # of all grasps


class Human:
    """`flaws` counts what it has done wrong so far."""

    def __init__(self, cell: SimulatedCell, rng: np.random.Generator) -> None:
        self.expert = Expert(cell)
        self.flaws = {"pauses": 0, "regrasps": 0, "misses": 0}
        self._cell, self._rng = cell, rng

    def actions(self) -> Iterator[Action]:
        tremor = np.zeros(6)
        for waypoint, closing, steered in self._intentions():
            # The expert steers from where the last tremor left it, so it gets only the change.
            before, tremor = tremor, tremor / 2 + self._rng.normal(0, np.sqrt(0.75) * _TREMOR)
            yield _shifted(waypoint, tremor - steered * before), closing

    def _intentions(self) -> Iterator[tuple[Pose, bool, bool]]:
        rng, pace, held = self._rng, self._rng.uniform(*_PACE), False
        missing = rng.random() < _MISSES
        for waypoint, closing in self.expert.actions():
            here = self._cell.state(0.0).reference
            turn = Rotation.from_matrix(waypoint[:3, :3] @ here[:3, :3].T).as_rotvec()
            step = np.append(waypoint[:3, 3] - here[:3, 3], turn)
            yield _shifted(here, pace * step), closing, True
            arm = self._cell.state(0.0)
            if closing and arm.holding and not held and rng.random() < _REGRASPS:
                yield from self._fumble("regrasps", arm.reference, self._regrasp())
            elif missing and not closing and self._is_just_above(arm.tool):
                missing = False
                script = [(0.8, 0.0, True), (0.5, 0.04, True), (0.7, 0.04, False)]
                yield from self._fumble("misses", arm.reference, script)
            elif rng.random() < _PAUSES * PERIOD:
                script = [(rng.uniform(*_PAUSE), 0.0, closing)]
                yield from self._fumble("pauses", arm.reference, script)
            held = closing and (held or arm.holding)

    def _regrasp(self) -> list[tuple[float, float, bool]]:
        """Tries the grip, raising a loose thing a little, and then opens and closes again."""
        loose = self.expert.doing is Kind.GRASP and "knob" not in dict(self._cell.world.task.goals)
        trial = (self._rng.uniform(0.1, 0.4), loose * self._rng.uniform(0, 0.015), True)
        return [trial, (0.3, 0.0, True), (0.4, 0.0, False), (0.9, 0.0, True)]

    def _is_just_above(self, tool: Pose) -> bool:
        if self.expert.doing is not Kind.GRASP:
            return False
        world = self._cell.world
        offset = tool[:3, 3] - truth.centre_of(world, world.task.goals[0][0])
        return bool(np.hypot(*offset[:2]) < 0.04 and 0.06 < offset[2] < 0.1)

    def _fumble(
        self, flaw: str, pose: Pose, script: list[tuple[float, float, bool]]
    ) -> Iterator[tuple[Pose, bool, bool]]:
        """Each line of the script has its seconds, its height above `pose` and its grip."""
        self.flaws[flaw] += 1
        height = 0.0
        for seconds, goal, closing in script:
            for step in np.linspace(height, goal, round(seconds / PERIOD) + 1)[1:]:
                yield _shifted(pose, np.array([0, 0, step, 0, 0, 0])), closing, False
            height = goal


def _shifted(pose: Pose, shift: Floats) -> Pose:
    rotation = Rotation.from_rotvec(shift[3:]).as_matrix() @ pose[:3, :3]
    return make_pose(pose[:3, 3] + shift[:3], rotation)
