"""Demonstrations on disk: LeRobot v2.1, with lossless depth and the calibration beside it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from leap_core.arrays import Floats, Pose, Rgb
from leap_core.failures import InputError
from leap_core.files import Strict, atomic_path, read_yaml, write_text
from leap_core.geometry import Camera, pose_from_vector, pose_to_vector
from leap_core.values import DEPTH_UNIT, ArmState, Frame
from leap_core.video import VideoWriter, read_video, read_video_at

CHUNK = 1000
DATA_PATH = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
VIDEO_PATH = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
_DEPTH_PATH = "depth/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.mkv"
_RECORD_PATH = "meta/leap/episode_{episode_index:06d}.json"
VIDEOS = ("observation.images.scene", "observation.images.wrist")
_POSE = ["x", "y", "z", "rx", "ry", "rz"]
COLUMNS = {
    "observation.state": [*_POSE, "gripper_opening"],
    "observation.joints": [f"joint_{i}" for i in range(6)],
    "observation.reference": [*_POSE, "gripper_closing"],
    "observation.contact": ["fx", "fy", "fz", "holding"],
    "observation.times": ["arm", "scene", "wrist", "trajectory"],
    "action": [*_POSE, "gripper_closing"],
}


class Lens(Strict):
    """A camera's intrinsics, and its pose as x, y, z and a rotation vector."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    pose: tuple[float, float, float, float, float, float]

    @classmethod
    def of(cls, camera: Camera, pose: Pose) -> "Lens":
        names = cls.model_fields.keys() - {"pose"}
        return cls(
            **{name: getattr(camera, name) for name in names}, pose=pose_to_vector(pose).tolist()
        )

    def camera(self) -> Camera:
        return Camera(**self.model_dump(exclude={"pose"}), pose=pose_from_vector(self.pose))


class Capture(Strict):
    """How a live episode was recorded."""

    device: str
    started_at: float  # s since 1970; `observation.times` counts from here
    dropped_frames: int


class Record(Strict):
    """Written last: an episode exists once this does."""

    version: Literal[1] = 1
    instruction: str
    cell_id: str
    fps: int
    length: int
    scene_camera: Lens  # in base_link
    wrist_camera: Lens  # in the tool's frame
    capture: Capture | None = None


@dataclass(frozen=True, eq=False)
class Step:
    """An observation, and the waypoint and gripper command that followed it."""

    arm: ArmState
    scene: Frame
    wrist: Frame
    waypoint: Pose
    gripper_closing: bool


def episode_path(root: Path, template: str, index: int, video: str = "") -> Path:
    return root / template.format(
        episode_chunk=index // CHUNK, episode_index=index, video_key=video
    )


def episode_indices(root: Path) -> list[int]:
    records = root.glob(f"meta/leap/episode_{'[0-9]' * 6}.json")
    return sorted(int(path.stem.removeprefix("episode_")) for path in records)


def read_record(root: Path, index: int) -> Record:
    return read_yaml(episode_path(root, _RECORD_PATH, index), Record)


def remove_unfinished(root: Path) -> None:
    """Delete what a killed writer left. No other writer may be running."""
    indices = episode_indices(root)
    for folder in ("data", "videos", "depth", "meta"):
        for path in root.glob(f"{folder}/**/*episode_*"):
            found = re.fullmatch(r"(\.\d+-)?episode_(\d{6})\.(parquet|mp4|mkv|json)", path.name)
            if found and (found[1] or int(found[2]) not in indices):
                path.unlink()


class EpisodeWriter:
    def __init__(self, videos: Sequence[VideoWriter], depth_stride: int) -> None:
        self._videos = videos
        self._stride = depth_stride
        self.rows: list[tuple[Floats, ...]] = []
        self.first: Step | None = None
        self.capture: Capture | None = None

    def add(self, step: Step) -> None:
        arm, scene, wrist = step.arm, step.scene, step.wrist
        if scene.depth is None:
            raise InputError("a demonstration needs the scene camera's depth")
        self.first = self.first or step
        units = np.rint(scene.depth[:: self._stride, :: self._stride] / DEPTH_UNIT)
        # Past 16 m a reading would wrap around, and seem near.
        depth = np.where(units <= np.iinfo(np.uint16).max, units, 0).astype(np.uint16)
        images: list[NDArray[Any]] = [scene.rgb, wrist.rgb, depth]
        for video, image in zip(self._videos, images, strict=True):
            video.add(image)
        times = np.array([arm.stamp, scene.stamp, wrist.stamp]) - self.first.arm.stamp
        self.rows.append(
            (
                np.append(pose_to_vector(arm.tool), arm.gripper_opening),
                arm.joints,
                np.append(pose_to_vector(arm.reference), arm.gripper_closing),
                np.append(arm.force, arm.holding),
                np.append(times, arm.trajectory_time - self.first.arm.trajectory_time),
                np.append(pose_to_vector(step.waypoint), step.gripper_closing),
            )
        )


@contextmanager
def write_episode(
    root: Path, index: int, instruction: str, cell_id: str, fps: int, depth_stride: int = 1
) -> Iterator[EpisodeWriter]:
    """An exception in the block discards the episode. Call `write_index` after the last one."""
    paths = [episode_path(root, VIDEO_PATH, index, key) for key in VIDEOS]
    with ExitStack() as stack:
        paths = [
            stack.enter_context(atomic_path(p))
            for p in (*paths, episode_path(root, _DEPTH_PATH, index))
        ]
        writer = EpisodeWriter(
            [stack.enter_context(VideoWriter(p, fps)) for p in paths], depth_stride
        )
        yield writer
        if writer.first is None:
            raise InputError("the episode has no frames")
    columns = zip(COLUMNS, zip(*writer.rows, strict=True), strict=True)
    table = pa.table({name: list(np.array(values, np.float32)) for name, values in columns})
    with atomic_path(episode_path(root, DATA_PATH, index)) as scratch:
        pq.write_table(table, scratch)
    scene, wrist = writer.first.scene.camera, writer.first.wrist.camera
    record = Record(
        instruction=instruction,
        cell_id=cell_id,
        fps=fps,
        length=len(writer.rows),
        scene_camera=Lens.of(scene, scene.pose),
        wrist_camera=Lens.of(wrist, np.linalg.inv(writer.first.arm.tool) @ wrist.pose),
        capture=writer.capture,
    )
    write_text(episode_path(root, _RECORD_PATH, index), record.model_dump_json(exclude_none=True))


class Episode:
    def __init__(self, root: Path, index: int) -> None:
        self.index = index
        self.record = read_record(root, index)
        path = episode_path(root, DATA_PATH, index)
        try:
            self.table = pq.ParquetFile(path).read()
        except pa.ArrowInvalid as error:
            raise InputError(f"{path} is cut short, or is not Parquet: {error}") from error
        # The scene's colour, the wrist's colour and the scene's depth.
        self.video_paths = [episode_path(root, VIDEO_PATH, index, key) for key in VIDEOS]
        self.video_paths.append(episode_path(root, _DEPTH_PATH, index))

    def column(self, name: str) -> Floats:
        return np.array(self.table[name].to_pylist(), dtype=float).reshape(len(self.table), -1)

    def actions(self) -> tuple[Pose, NDArray[np.bool_]]:
        action = self.column("action")
        return pose_from_vector(action[:, :6]), action[:, 6] > 0.5

    def arm_states(self) -> list[ArmState]:
        state, joints, reference, contact, times = map(self.column, list(COLUMNS)[:5])
        tools, references = pose_from_vector(state[:, :6]), pose_from_vector(reference[:, :6])
        return [
            ArmState(
                stamp=times[i, 0],
                joints=joints[i],
                tool=tools[i],
                reference=references[i],
                force=contact[i, :3],
                gripper_opening=state[i, 6],
                gripper_closing=bool(reference[i, 6]),
                holding=bool(contact[i, 3]),
                moving=True,
                trajectory_time=times[i, 3],
            )
            for i in range(len(state))
        ]

    def pictures(self, frames: Sequence[int], *, wrist: bool = False) -> Iterator[Rgb]:
        return read_video_at(self.video_paths[wrist], (frame / self.record.fps for frame in frames))

    def observations(self) -> Iterator[tuple[ArmState, Frame, Frame]]:
        """The arm, the scene frame and the wrist frame of each step."""
        mounted = self.record.wrist_camera.camera()
        colours = read_video(self.video_paths[1])
        for arm, scene, rgb in zip(self.arm_states(), self.scene_frames(), colours, strict=True):
            yield (
                arm,
                scene,
                Frame(scene.stamp, replace(mounted, pose=arm.tool @ mounted.pose), rgb),
            )

    def scene_frames(self) -> Iterator[Frame]:
        camera = self.record.scene_camera.camera()
        colours = read_video(self.video_paths[0])
        depths = read_video(self.video_paths[2], "gray16le")
        stamps = self.column("observation.times")[:, 1]
        for stamp, rgb, raw in zip(stamps, colours, depths, strict=True):
            depth = cv2.resize(raw, (camera.width, camera.height), interpolation=cv2.INTER_NEAREST)
            yield Frame(stamp, camera, rgb, depth.astype(np.float32) * np.float32(DEPTH_UNIT))
