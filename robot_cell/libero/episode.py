"""One LIBERO episode: chunks become the Panda's actions, and its senses become frames."""

from collections import deque
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats, Pose
from leap_core.failures import FailureCode, TaskError
from leap_core.files import Strict
from leap_core.geometry import Camera, invert, make_pose
from leap_core.primitives import LEAVES_THE_HAND_FULL, Kind
from leap_core.values import ArmState, Chunk, Frame
from robot_cell.libero.link import LOAD_TIMEOUT, Link
from robot_cell.libero.suites import SUITES, load_request, split_scene

CELL_ID = "libero"
PERIOD = 0.05  # s
METRES, RADIANS = 0.05, 0.5  # in one unit of robosuite's OSC_POSE
_GAIN = 3.0  # the controller covers about a quarter of what it is asked for in a step
_SHUT = 0.003  # m between fingers that hold nothing
_STALLED = 0.0005  # m in a step
_GRIP_STEPS = 5  # until the fingers' command has swung from open to shut
_SLACK = 1e-6  # s


class EpisodeSettings(Strict):
    follow: Literal["poses", "commands"] = Field(
        default="poses", description="Waypoints are poses to reach, or sums of LIBERO's own actions"
    )
    reset_between_steps: bool = Field(
        default=False, description="Put the arm back in its first pose after each sub-task"
    )
    max_steps: int = Field(default=0, ge=0, description="In an episode; 0 takes the suite's")
    image_size: int = Field(default=256, ge=128, le=1024, description="Of both cameras, px")


class Episode:
    """Poses are in LIBERO's world frame, which stands for base_link, as in its demonstrations."""

    def __init__(self, link: Link, scene: str, seed: int, settings: EpisodeSettings) -> None:
        self._link, self._settings = link, settings
        loaded = link.ask("load", LOAD_TIMEOUT, **load_request(scene, seed))
        self._limit = settings.max_steps or SUITES[split_scene(scene)[0]].steps
        self._pictures: bytes | None = None  # until the world moves on
        self._sense(loaded)
        self._fields_of_view = [camera["fovy"] for camera in loaded["cameras"]]
        self.scene_camera, wrist = (np.array(camera["pose"]) for camera in loaded["cameras"])
        self.wrist_camera: Pose = invert(self._tool) @ wrist
        self._reference, self._time = self._tool, 0.0
        self._path: deque[tuple[float, Pose, bool]] = deque()
        self._closing = self._holding = False
        self._closing_for = self._primitive = self.steps = 0
        self.task_id = ""
        self.plan: Sequence[Kind] = ()
        self.latched: TaskError | None = None

    @property
    def moving(self) -> bool:
        return bool(self._path)

    def allow(self, task_id: str) -> None:
        self.task_id, self._primitive = task_id, 0
        self._brake()

    def stop(self, reason: TaskError) -> None:
        self.latched = self.latched or reason
        self._brake()

    def submit(self, chunk: Chunk) -> None:
        if not self.task_id or chunk.task_id != self.task_id or self.latched:
            return
        waypoints, count = chunk.waypoints, len(chunk.gripper_closing)
        numbers = [*waypoints.ravel(), chunk.start, chunk.period]
        if waypoints.shape != (count, 4, 4) or not np.isfinite(numbers).all() or chunk.period <= 0:
            text = "LIBERO's arm takes finite poses, each with a gripper command, and no joints."
            self.stop(TaskError(FailureCode.GUARD_STOP, text))
        elif count and self._sub_task_ended(chunk.primitive_index):
            self._sense(self._link.ask("home"))
            self._time = float(chunk.times[-1])  # so the executor keeps nothing that it planned
            self._brake()
        else:
            rows = zip(chunk.times.tolist(), waypoints, chunk.gripper_closing.tolist(), strict=True)
            self._path = deque(row for row in rows if row[0] > self._time + _SLACK)

    def step(self) -> None:
        """One of LIBERO's. Without a path the arm holds, and trajectory time stands still."""
        before = self._reference
        if self._path:
            self._advance()
        if self._settings.follow == "commands":
            motion = _difference(self._reference, before)
        else:
            motion = _GAIN * _difference(self._reference, self._tool)
        action = np.clip(motion / np.repeat([METRES, RADIANS], 3), -1, 1).tolist()
        opening = self._opening
        self._sense(self._link.ask("step", action=[*action, 1.0 if self._closing else -1.0]))
        self._closing_for = self._closing_for + 1 if self._closing else 0
        stalled = self._holding or abs(self._opening - opening) < _STALLED
        self._holding = self._closing_for >= _GRIP_STEPS and stalled and self._opening > _SHUT
        self.steps += 1
        if self.steps >= self._limit:
            text = f"The episode has used its {self._limit} steps."
            self.stop(TaskError(FailureCode.PRIMITIVE_TIMEOUT, text))

    def settle(self) -> None:
        """Sums of commands run far ahead of the arm, so each new run starts from where that is."""
        if self._settings.follow == "commands" and not self._path:
            self._reference = self._tool

    def succeeded(self) -> bool:
        """LIBERO's own check. For the judge alone."""
        return bool(self._link.ask("judge")["succeeded"])

    def state(self, stamp: float) -> ArmState:
        return ArmState(
            stamp=stamp,
            joints=np.zeros(6),  # the message has no room for a Panda's seven
            tool=self._tool,
            reference=self._reference,
            force=self._force,
            gripper_opening=self._opening,
            gripper_closing=self._closing,
            holding=self._holding,
            moving=self.moving,
            trajectory_time=self._time,
            task_id=self.task_id,
            stop=self.latched,
        )

    def frames(self, stamp: float) -> tuple[Frame, Frame]:
        size = self._settings.image_size
        if self._pictures is None:
            self._pictures = self._link.ask("look", size=size)["payload"]
        colours = np.frombuffer(self._pictures, np.uint8, 6 * size**2).reshape(2, size, size, 3)
        depth = np.frombuffer(self._pictures, "<f4", offset=colours.size).reshape(size, size)
        poses, middle = (self.scene_camera, self._tool @ self.wrist_camera), (size - 1) / 2
        focal = size / 2 / np.tan(np.radians(self._fields_of_view) / 2)
        scene, wrist = (
            Camera(size, size, f, f, middle, middle, pose)
            for f, pose in zip(focal.tolist(), poses, strict=True)
        )
        return Frame(stamp, scene, colours[0], depth), Frame(stamp, wrist, colours[1])

    def _sense(self, senses: dict[str, Any]) -> None:
        self._tool: Pose = np.array(senses["tool"])
        self._force, self._opening = np.array(senses["force"]), float(senses["opening"])
        self._pictures = None

    def _brake(self) -> None:
        self._path.clear()
        self._reference = self._tool

    def _advance(self) -> None:
        """Move the reference one period along the waypoints, whatever their own rate."""
        end = self._time + PERIOD
        while self._path and self._time < end - _SLACK:
            time, pose, self._closing = self._path[0]
            if time <= end + _SLACK:
                self._reference, self._time = pose, time
                self._path.popleft()
            else:
                part = _difference(pose, self._reference) * (end - self._time) / (time - self._time)
                turned = Rotation.from_rotvec(part[3:]).as_matrix() @ self._reference[:3, :3]
                self._reference = make_pose(self._reference[:3, 3] + part[:3], turned)
                self._time = end

    def _sub_task_ended(self, index: int) -> bool:
        """The plan has gone on from a primitive that leaves the hand empty."""
        kinds, self._primitive = tuple(self.plan[self._primitive : index + 1][-2:]), index
        if not self._settings.reset_between_steps or len(kinds) < 2 or self._holding:
            return False
        return kinds[0] not in LEAVES_THE_HAND_FULL and kinds != (Kind.PRESS, Kind.PUSH)


def _difference(to: Pose, start: Pose) -> Floats:
    """A shift and a rotation vector in the world's frame, as OSC_POSE takes them."""
    turn = Rotation.from_matrix(to[:3, :3] @ start[:3, :3].T).as_rotvec()
    return np.concatenate([to[:3, 3] - start[:3, 3], turn])
