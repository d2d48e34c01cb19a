"""Demonstrations on disk: LeRobot v2.1, with lossless depth and the calibration beside it."""

import json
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

_CHUNK = 1000
_DATA_PATH = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
_VIDEO_PATH = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
_DEPTH_PATH = "depth/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.mkv"
_RECORD_PATH = "meta/leap/episode_{episode_index:06d}.json"
_VIDEOS = ("observation.images.scene", "observation.images.wrist")
_POSE = ["x", "y", "z", "rx", "ry", "rz"]
_COLUMNS = {
    "observation.state": [*_POSE, "gripper_opening"],
    "observation.joints": [f"joint_{i}" for i in range(6)],
    "observation.reference": [*_POSE, "gripper_closing"],
    "observation.contact": ["fx", "fy", "fz", "holding"],
    "observation.times": ["arm", "scene", "wrist", "trajectory"],
    "action": [*_POSE, "gripper_closing"],
}
_INDICES = ("frame_index", "episode_index", "index", "task_index")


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


def _path(root: Path, template: str, index: int, video: str = "") -> Path:
    return root / template.format(
        episode_chunk=index // _CHUNK, episode_index=index, video_key=video
    )


def episode_indices(root: Path) -> list[int]:
    records = root.glob(f"meta/leap/episode_{'[0-9]' * 6}.json")
    return sorted(int(path.stem.removeprefix("episode_")) for path in records)


def read_record(root: Path, index: int) -> Record:
    return read_yaml(_path(root, _RECORD_PATH, index), Record)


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
    paths = [_path(root, _VIDEO_PATH, index, key) for key in _VIDEOS]
    with ExitStack() as stack:
        paths = [
            stack.enter_context(atomic_path(p)) for p in (*paths, _path(root, _DEPTH_PATH, index))
        ]
        writer = EpisodeWriter(
            [stack.enter_context(VideoWriter(p, fps)) for p in paths], depth_stride
        )
        yield writer
        if writer.first is None:
            raise InputError("the episode has no frames")
    columns = zip(_COLUMNS, zip(*writer.rows, strict=True), strict=True)
    table = pa.table({name: list(np.array(values, np.float32)) for name, values in columns})
    with atomic_path(_path(root, _DATA_PATH, index)) as scratch:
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
    write_text(_path(root, _RECORD_PATH, index), record.model_dump_json(exclude_none=True))


class Episode:
    def __init__(self, root: Path, index: int) -> None:
        self.index = index
        self.record = read_record(root, index)
        path = _path(root, _DATA_PATH, index)
        try:
            self.table = pq.ParquetFile(path).read()
        except pa.ArrowInvalid as error:
            raise InputError(f"{path} is cut short, or is not Parquet: {error}") from error
        # The scene's colour, the wrist's colour and the scene's depth.
        self.video_paths = [_path(root, _VIDEO_PATH, index, key) for key in _VIDEOS]
        self.video_paths.append(_path(root, _DEPTH_PATH, index))

    def column(self, name: str) -> Floats:
        return np.array(self.table[name].to_pylist(), dtype=float).reshape(len(self.table), -1)

    def actions(self) -> tuple[Pose, NDArray[np.bool_]]:
        action = self.column("action")
        return pose_from_vector(action[:, :6]), action[:, 6] > 0.5

    def arm_states(self) -> list[ArmState]:
        state, joints, reference, contact, times = map(self.column, list(_COLUMNS)[:5])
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


def write_index(root: Path) -> None:
    """Number the frames across episodes and write LeRobot's metadata. Safe to repeat."""
    tasks: dict[str, int] = {}
    summaries, statistics, frames = [], [], 0
    known = _read_statistics(root)
    for index in episode_indices(root):
        episode = Episode(root, index)
        record, counter = episode.record, np.arange(episode.record.length)
        task = tasks.setdefault(record.instruction, len(tasks))
        numbers = zip(
            _INDICES,
            (counter, 0 * counter + index, frames + counter, 0 * counter + task),
            strict=True,
        )
        table = episode.table.select(list(_COLUMNS))
        for name, values in [("timestamp", np.float32(counter / record.fps)), *numbers]:
            table = table.append_column(name, pa.array(values))
        if not table.equals(episode.table):
            episode.table = table
            known.pop(index, None)
            with atomic_path(_path(root, _DATA_PATH, index)) as scratch:
                pq.write_table(table, scratch)
        frames += record.length
        summaries.append(
            {"episode_index": index, "tasks": [record.instruction], "length": record.length}
        )
        stats = known.get(index) or _statistics(root, episode)
        statistics.append({"episode_index": index, "stats": stats})
    if not summaries:
        return
    lines = {
        "tasks": [{"task_index": index, "task": task} for task, index in tasks.items()],
        "episodes": summaries,
        "episodes_stats": statistics,
    }
    for name, rows in lines.items():
        write_text(root / f"meta/{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    info = _info(record, len(summaries), frames, len(tasks))
    write_text(root / "meta/info.json", json.dumps(info, indent=2))


def _read_statistics(root: Path) -> dict[int, Any]:
    """Those of the last index, which saves decoding every video after each new episode."""
    try:
        lines = (root / "meta/episodes_stats.jsonl").read_bytes().splitlines()
        return {row["episode_index"]: row["stats"] for row in map(json.loads, lines)}
    except (OSError, ValueError, KeyError):
        return {}


def _statistics(root: Path, episode: Episode) -> dict[str, dict[str, Any]]:
    samples = {name: episode.column(name) for name in episode.table.column_names}
    for key in _VIDEOS:
        first = next(read_video(_path(root, _VIDEO_PATH, episode.index, key)))
        samples[key] = first[::8, ::8].reshape(-1, 3, 1, 1) / 255
    return {
        name: {
            kind: getattr(values, kind)(axis=0).tolist() for kind in ("min", "max", "mean", "std")
        }
        | {"count": [len(episode.table)]}
        for name, values in samples.items()
    }


def _info(record: Record, episodes: int, frames: int, tasks: int) -> dict[str, Any]:
    features: dict[str, Any] = {
        name: {"dtype": "float32", "shape": [len(names)], "names": names}
        for name, names in _COLUMNS.items()
    }
    features["timestamp"] = {"dtype": "float32", "shape": [1], "names": None}
    features |= {name: {"dtype": "int64", "shape": [1], "names": None} for name in _INDICES}
    for key, lens in zip(_VIDEOS, (record.scene_camera, record.wrist_camera), strict=True):
        shape, names = [lens.height, lens.width, 3], ["height", "width", "channels"]
        features[key] = {"dtype": "video", "shape": shape, "names": names}
    return {
        "codebase_version": "v2.1",
        "robot_type": "ur5e",
        "total_episodes": episodes,
        "total_frames": frames,
        "total_tasks": tasks,
        "total_videos": episodes * len(_VIDEOS),
        "total_chunks": (episodes - 1) // _CHUNK + 1,
        "chunks_size": _CHUNK,
        "fps": record.fps,
        "splits": {"train": f"0:{episodes}"},
        "data_path": _DATA_PATH,
        "video_path": _VIDEO_PATH,
        "features": features,
    }
