"""What LeRobot needs beside our episodes: frame numbers, tasks and statistics."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from leap_core.dataset import (
    CHUNK,
    COLUMNS,
    DATA_PATH,
    VIDEO_PATH,
    VIDEOS,
    Episode,
    Record,
    episode_indices,
    episode_path,
)
from leap_core.files import atomic_path, write_text
from leap_core.video import read_video

_INDICES = ("frame_index", "episode_index", "index", "task_index")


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
        table = episode.table.select(list(COLUMNS))
        for name, values in [("timestamp", np.float32(counter / record.fps)), *numbers]:
            table = table.append_column(name, pa.array(values))
        if not table.equals(episode.table):
            episode.table = table
            known.pop(index, None)
            with atomic_path(episode_path(root, DATA_PATH, index)) as scratch:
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
    for key in VIDEOS:
        first = next(read_video(episode_path(root, VIDEO_PATH, episode.index, key)))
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
        for name, names in COLUMNS.items()
    }
    features["timestamp"] = {"dtype": "float32", "shape": [1], "names": None}
    features |= {name: {"dtype": "int64", "shape": [1], "names": None} for name in _INDICES}
    for key, lens in zip(VIDEOS, (record.scene_camera, record.wrist_camera), strict=True):
        shape, names = [lens.height, lens.width, 3], ["height", "width", "channels"]
        features[key] = {"dtype": "video", "shape": shape, "names": names}
    return {
        "codebase_version": "v2.1",
        "robot_type": "ur5e",
        "total_episodes": episodes,
        "total_frames": frames,
        "total_tasks": tasks,
        "total_videos": episodes * len(VIDEOS),
        "total_chunks": (episodes - 1) // CHUNK + 1,
        "chunks_size": CHUNK,
        "fps": record.fps,
        "splits": {"train": f"0:{episodes}"},
        "data_path": DATA_PATH,
        "video_path": VIDEO_PATH,
        "features": features,
    }
