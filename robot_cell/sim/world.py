"""The simulated cell: physics, and the senses that the hardware has."""

from collections.abc import Iterator
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Floats, Pose
from leap_core.geometry import Camera
from leap_core.values import STROKE, Frame
from robot_cell import kinematics
from robot_cell.controller import Reading
from robot_cell.sim.layout import draw_layout
from robot_cell.sim.model import GRIPPER, SCENE_CAMERA, TIMESTEP, WRIST_CAMERA, build_model
from robot_cell.sim.render import Renderer
from robot_cell.sim.tasks import Task

_FINGER_SPEED = 0.15  # m/s, the 2F-85's fastest
_SHUT = 0.75  # rad of the drive, which ends at 0.8
_FORCE_LAG = 0.03  # s
_FORCE_NOISE = 0.3  # N
ELBOW_UP = np.array([-0.3, -1.7, 1.7, -1.57, -1.57, -1.87])


@dataclass(frozen=True, eq=False)
class Board:
    """A printed calibration board. Its pose is of the middle of its face, with z out of it."""

    picture: NDArray[np.uint8]
    width: float
    height: float
    pose: Pose


class World:
    """One task's scene. The same task, seed and commands always give the same run."""

    def __init__(
        self, task: Task, seed: int, *, tool: Pose | None = None, board: Board | None = None
    ) -> None:
        self.task = task
        self.layout = draw_layout(task, seed)
        self.model = build_model(
            self.layout, (board.pose, board.width, board.height) if board else None
        )
        self.data = mujoco.MjData(self.model)
        self.renderer = Renderer(self.model, self.layout, board.picture if board else None)
        self.seed = seed
        self._steps = 0
        self._force_noise = np.random.default_rng(seed).normal(0, _FORCE_NOISE, (997, 3))
        self._force = np.zeros(3)
        self._finger_goal = self._opening = STROKE
        self._stalled_for = 0.0
        hand = [i for i in range(self.model.nbody) if self.model.body(i).name.startswith(GRIPPER)]
        self._hand = slice(hand[0], hand[-1] + 1)
        self._pads = [self.model.geom(f"{GRIPPER}{side}_pad1").id for side in ("left", "right")]
        joints = kinematics.inverse(self.layout.tool if tool is None else tool, ELBOW_UP)
        if joints is None:
            raise ValueError("the arm cannot reach its first pose")
        self.data.qpos[:6] = joints
        for name, opening in self.layout.drawer_openings.items():
            self.data.joint(name).qpos = opening
        for _ in range(round(0.2 / TIMESTEP)):
            self.step(joints, None)

    def step(self, joints: Floats, gripper_closing: bool | None) -> None:
        """Advance by `TIMESTEP`. None leaves the fingers as they are."""
        if gripper_closing is not None:
            travel = _FINGER_SPEED * TIMESTEP * (-1 if gripper_closing else 1)
            # Like the real drive, it opens from where the fingers are, not from behind the object.
            origin = self._finger_goal if gripper_closing else max(self._finger_goal, self._opening)
            self._finger_goal = min(STROKE, max(0.0, origin + travel))
        self.data.ctrl[:6] = joints
        self.data.ctrl[6] = 255 * (1 - self._finger_goal / STROKE)
        mujoco.mj_step(self.model, self.data)
        self._steps += 1
        mujoco.mj_rnePostConstraint(self.model, self.data)
        contact = self.data.cfrc_ext[self._hand, 3:].sum(axis=0)
        self._force += (contact - self._force) * (TIMESTEP / _FORCE_LAG)
        gap = self.data.geom_xpos[self._pads[0]] - self.data.geom_xpos[self._pads[1]]
        opening = min(STROKE, max(0.0, float(np.sqrt(gap @ gap)) - 0.008))
        # The drive knows only its own travel: bent fingertips can stand apart around nothing.
        blocked = opening > self._finger_goal + 0.004 and self.data.actuator_length[6] < _SHUT
        stalled = blocked and abs(opening - self._opening) < 0.03 * TIMESTEP
        held = blocked and self._stalled_for > 0.04 and self._finger_goal == 0
        self._stalled_for = self._stalled_for + TIMESTEP if stalled or held else 0.0
        self._opening = opening

    def read(self, stamp: float = 0.0) -> Reading:
        return Reading(
            stamp=stamp,
            joints=self.data.qpos[:6].copy(),
            force=self._force + self._force_noise[self._steps % len(self._force_noise)],
            gripper_opening=self._opening,
            holding=self._stalled_for > 0.04,
        )

    def cameras(self) -> tuple[Camera, Camera]:
        """The scene and wrist cameras, with the field of view of an L515's colour stream."""
        wrist = kinematics.forward(self.data.qpos[:6].copy()) @ WRIST_CAMERA
        return (
            Camera(640, 480, 605.0, 605.0, 319.5, 239.5, SCENE_CAMERA),
            Camera(640, 480, 605.0, 605.0, 319.5, 239.5, wrist),
        )

    def capture(self, stamp: float = 0.0) -> tuple[Frame, Frame]:
        """The scene frame, with depth, and the wrist frame, without."""
        scene, wrist = self._frames(stamp)
        return scene, wrist

    def capture_scene(self, stamp: float = 0.0) -> Frame:
        return next(self._frames(stamp))

    def _frames(self, stamp: float) -> Iterator[Frame]:
        rng = np.random.default_rng([self.seed, self._steps])
        for camera, with_depth in zip(self.cameras(), (True, False), strict=True):
            picture = self.renderer.picture(self.data, camera, rng, with_depth=with_depth)
            yield Frame(stamp, camera, *picture)
