"""LeRobot v2.1 and v3.0, with lossless pictures inside the Parquet files."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from leap_core.contract import Contract
from leap_training.export.clips import Clip, colours, shards

# openpi's LIBERO configuration expects these columns; LeRobot's policies know theirs by prefix.
_V2_NAMES = {"scene": "image", "wrist": "wrist_image", "state": "state", "actions": "actions"}
_V3_NAMES = {
    "scene": "observation.images.scene",
    "wrist": "observation.images.wrist",
    "state": "observation.state",
    "actions": "action",
}
_V2_PATH = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
_V3_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
_CHUNK = 1000  # files in a folder
_POSE = ["x", "y", "z", "rx", "ry", "rz"]
_AXES = {"state": [*_POSE, "gripper_opening"], "actions": [*_POSE, "gripper_closing"]}
_COUNTERS = ("frame_index", "episode_index", "index", "task_index")
_QUANTILES = (1, 10, 50, 90, 99)  # LeRobot's π0.5 normalises by the outer two

Values = dict[str, NDArray[Any]]


def write_v2(root: Path, clips: Iterable[Clip], contract: Contract) -> None:
    ledger, statistics = _Ledger(contract, _V2_NAMES), []
    for index, clip in enumerate(clips):
        table, values = ledger.add(clip)
        path = _V2_PATH.format(episode_chunk=index // _CHUNK, episode_index=index)
        _write_table(root / path, table)
        statistics.append({"episode_index": index, "stats": _statistics(values, len(clip))})
    tasks = [{"task_index": index, "task": task} for task, index in ledger.tasks.items()]
    chunks = (len(statistics) - 1) // _CHUNK + 1
    ledger.write_info(root, "v2.1", data_path=_V2_PATH, total_chunks=chunks, total_videos=0)
    lines = {"tasks": tasks, "episodes": ledger.episodes, "episodes_stats": statistics}
    for name, rows in lines.items():
        (root / f"meta/{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_v3(root: Path, clips: Iterable[Clip], contract: Contract) -> None:
    ledger = _Ledger(contract, _V3_NAMES)
    pooled: list[Values] = []
    for number, shard in enumerate(shards(clips)):
        chunk, file = divmod(number, _CHUNK)
        tables = []
        for clip in shard:
            table, values = ledger.add(clip)
            tables.append(table)
            pooled.append(values)
            ledger.episodes[-1] |= {
                "data/chunk_index": chunk,
                "data/file_index": file,
                "dataset_from_index": ledger.frames - len(clip),
                "dataset_to_index": ledger.frames,
                "meta/episodes/chunk_index": 0,
                "meta/episodes/file_index": 0,
            }
        _write_table(root / _V3_PATH.format(chunk_index=chunk, file_index=file), *tables)
    ledger.write_info(
        root, "v3.0", data_path=_V3_PATH, data_files_size_in_mb=100, video_files_size_in_mb=200
    )
    episodes = pa.Table.from_pylist(ledger.episodes)
    _write_table(root / "meta/episodes/chunk-000/file-000.parquet", episodes)
    # LeRobot reads this with pandas, and finds the sentences in the frame's index.
    task = {"name": "task", "field_name": "task", "pandas_type": "unicode", "numpy_type": "object"}
    pandas = {
        "index_columns": ["task"],
        "column_indexes": [],
        "columns": [task | {"metadata": None}],
    }
    tasks = {"task_index": list(ledger.tasks.values()), "task": list(ledger.tasks)}
    _write_table(
        root / "meta/tasks.parquet", pa.table(tasks, metadata={"pandas": json.dumps(pandas)})
    )
    values = {name: np.concatenate([part[name] for part in pooled]) for name in pooled[0]}
    statistics = _statistics(values, ledger.frames, _QUANTILES)
    (root / "meta/stats.json").write_text(json.dumps(statistics))


class _Ledger:
    """Numbers the frames, the episodes and the sentences, as both versions do."""

    def __init__(self, contract: Contract, names: Mapping[str, str]) -> None:
        self._contract, self._names = contract, names
        self.tasks: dict[str, int] = {}
        self.episodes: list[dict[str, Any]] = []
        self.frames = 0

    def add(self, clip: Clip) -> tuple[pa.Table, Values]:
        """The clip's rows, and the values to take its statistics from."""
        index, counter = len(self.episodes), np.arange(len(clip))
        task = self.tasks.setdefault(clip.prompt, len(self.tasks))
        counters = np.broadcast_arrays(counter, index, self.frames + counter, task)
        scalars: Values = {"timestamp": (counter / self._contract.rate).astype(np.float32)}
        scalars |= zip(_COUNTERS, counters, strict=True)
        pictures = {self._names[camera]: pngs for camera, pngs in clip.pictures.items()}
        vectors = {self._names[name]: rows for name, rows in clip.numbers.items()}
        columns: dict[str, Any] = {
            name: pa.array([{"bytes": png, "path": ""} for png in pngs])
            for name, pngs in pictures.items()
        }
        for name, rows in vectors.items():
            columns[name] = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
        features = {"info": {"features": {name: {"_type": "Image"} for name in pictures}}}
        table = pa.table(columns | scalars, metadata={"huggingface": json.dumps(features)})
        self.episodes.append(
            {
                "episode_index": index,
                "tasks": [clip.prompt],
                "length": len(clip),
                "source_episode": clip.source_episode,
            }
        )
        self.frames += len(clip)
        values = {name: colours(pngs[len(pngs) // 2]) for name, pngs in pictures.items()}
        return table, values | vectors | {name: row[:, None] for name, row in scalars.items()}

    def write_info(self, root: Path, version: str, **more: Any) -> None:
        side, names = self._contract.image_size, self._names
        kinds: dict[str, tuple[str, list[int], list[str] | None]] = {
            names[camera]: ("image", [side, side, 3], ["height", "width", "channels"])
            for camera in self._contract.cameras
        }
        kinds |= {names[name]: ("float32", [len(axes)], axes) for name, axes in _AXES.items()}
        kinds |= {"timestamp": ("float32", [1], None)}
        kinds |= {name: ("int64", [1], None) for name in _COUNTERS}
        info = {
            "codebase_version": version,
            "robot_type": self._contract.cell_id,
            "total_episodes": len(self.episodes),
            "total_frames": self.frames,
            "total_tasks": len(self.tasks),
            "chunks_size": _CHUNK,
            "fps": round(self._contract.rate),
            "splits": {"train": f"0:{len(self.episodes)}"},
            "video_path": None,
            "features": {
                name: {"dtype": dtype, "shape": shape, "names": axes}
                for name, (dtype, shape, axes) in kinds.items()
            },
        }
        (root / "meta").mkdir(exist_ok=True)
        (root / "meta/info.json").write_text(json.dumps(info | more, indent=2))


def _write_table(path: Path, *parts: pa.Table) -> None:
    """A row group for each part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(path, parts[0].schema) as writer:
        for part in parts:
            writer.write_table(part)


def _statistics(values: Values, count: int, quantiles: Iterable[int] = ()) -> dict[str, Any]:
    def summary(rows: NDArray[Any]) -> Iterator[tuple[str, Any]]:
        for kind in ("min", "max", "mean", "std"):
            yield kind, getattr(rows, kind)(axis=0).tolist()
        for percent in quantiles:
            yield f"q{percent:02d}", np.percentile(rows, percent, axis=0).tolist()
        yield "count", [count]

    return {name: dict(summary(rows.astype(float))) for name, rows in values.items()}
