"""Any robot's LeRobot data set, read as the user's `Conventions` say."""

import io
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from leap_core.arrays import Floats, Rgb
from leap_core.failures import InputError
from leap_core.video import read_video_at
from leap_training.readers.conventions import Conventions, picks_of, select
from leap_training.readers.demonstration import Demonstration, EpisodeError, Video, check_length
from leap_training.readers.lerobot_layout import Layout
from leap_training.readers.measured import measured_motion

_COUNTERS = ("episode_index", "frame_index", "index", "task_index", "timestamp")
_TRIED = 20  # episodes, for one whose file shows the columns


class LeRobot:
    def __init__(self, root: Path, conventions: Conventions) -> None:
        self._layout, self._conventions = Layout(root), conventions
        self.indices = self._layout.indices
        self._features = self._layout.info.features
        sample, first = self._sample(root)
        self._cameras = [
            name
            for name, feature in self._features.items()
            if (feature.dtype == "image" and name in sample.schema.names)
            or (feature.dtype == "video" and self._has_video(name))
        ]
        numbers = {
            name: _numbers(sample, name)
            for name in sample.schema.names
            if name not in _COUNTERS and _is_numeric(sample[name].type)
        }
        conventions.check(
            {name: values.shape[1] for name, values in numbers.items()},
            self._cameras,
            "\n".join(self._describe(name, values, first) for name, values in numbers.items()),
        )
        picked = {pick.column for text in conventions.picks().values() for pick in picks_of(text)}
        # In v3 a file holds hundreds of episodes, which come one after the other.
        self._table = lru_cache(maxsize=1)(partial(_read_columns, picked | set(_COUNTERS)))

    def read(self, index: int) -> Demonstration:
        conventions, fps = self._conventions, self._layout.info.fps
        path, rows = self._rows(index)
        columns, count = partial(_numbers, rows), len(rows)
        stamped = "timestamp" in rows.schema.names
        time = columns("timestamp")[:, 0] if stamped else np.arange(count) / fps
        if not 0.5 < (step := np.median(np.diff(time))) * fps < 2:
            raise EpisodeError(f"Its timestamps are {step:.3g} apart, and it claims {fps:g} Hz.")
        commands = conventions.commands(columns)
        optional = (conventions.force, conventions.joints)
        motion = measured_motion(
            time - time[0],
            conventions.tool(columns),
            conventions.opening(columns),
            None if commands is None else np.append(commands[0], commands[:-1]),
            *(select(text, columns) if text else None for text in optional),
        )
        (scene, seen), (wrist, near) = (
            self._film(index, camera, path, time)
            for camera in (conventions.camera, conventions.wrist_camera)
        )
        tasks = rows["task_index"].to_pylist() if "task_index" in rows.schema.names else []
        failed = conventions.success and not select(conventions.success, columns)[-1, 0] > 0
        absent = f"Its {conventions.camera} video is missing."
        return Demonstration(
            instruction=self._layout.instruction(index, tasks),
            cell_id=self._layout.info.robot_type or "unknown",
            fps=fps,
            motion=motion,
            scene=scene,
            wrist=wrist,
            footage=f"{seen} {near}",
            no_video=absent if conventions.camera in self._cameras else Demonstration.no_video,
            flaw="The data set marks it as unsuccessful." if failed else "",
        )

    def _rows(self, index: int) -> tuple[Path, pa.Table]:
        for path in self._layout.data_files(index):
            rows = self._table(path)
            if self._layout.concatenated:
                rows = rows.filter(rows["episode_index"].to_numpy() == index)
            if len(rows):
                listed = self._layout.entry(index).get("length", len(rows))
                if listed != len(rows):
                    raise EpisodeError(f"It has {len(rows)} rows, and the metadata say {listed}.")
                check_length(len(rows))
                return path, _in_order(rows)
        raise EpisodeError("No data file holds its rows.")

    def _film(self, index: int, camera: str, data: Path, time: Floats) -> tuple[Video | None, str]:
        """Its pictures, and what tells them from any others."""
        if camera not in self._cameras:
            return None, ""
        if self._features[camera].dtype == "image":
            only = [("episode_index", "==", index)] if self._layout.concatenated else None
            return partial(_embedded, data, camera, only), f"{camera} {data.stat().st_size}"
        if (found := self._layout.video(index, camera)) is None:
            return None, ""
        path, start = found
        return (
            lambda frames: read_video_at(path, start + time[list(frames)]),
            f"{camera} {path.stat().st_size} {start:.3f}",
        )

    def _has_video(self, camera: str) -> bool:
        return any(self._layout.video(index, camera) for index in self.indices)

    def _sample(self, root: Path) -> tuple[pa.Table, int]:
        """The first rows. Their real widths count, since info.json is often wrong about them."""
        reason = "it lists no episode"
        for index in self.indices[:_TRIED]:
            if not (paths := self._layout.data_files(index)):
                raise InputError(f"{root} has no file like {self._layout.info.data_path}")
            try:
                with pq.ParquetFile(paths[0]) as file:
                    return pa.Table.from_batches([next(file.iter_batches(300))]), index
            except (OSError, StopIteration, pa.ArrowException) as error:
                reason = f"{paths[0]}: {error!r}"
        raise InputError(f"{root} has no data that can be read: {reason}")

    def _describe(self, name: str, values: Floats, index: int) -> str:
        labels = name in self._features and self._features[name].names
        text = f"  {name}: {values.shape[1]} wide" + (f", called {labels}" if labels else "")
        if values.size:
            text += f", from {values.min():.3g} to {values.max():.3g} early in episode {index}"
        return text


def _read_columns(wanted: set[str], path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read([name for name in file.schema_arrow.names if name in wanted])


def _in_order(rows: pa.Table) -> pa.Table:
    return rows.sort_by("frame_index") if "frame_index" in rows.schema.names else rows


def _is_numeric(kind: pa.DataType) -> bool:
    kind = getattr(kind, "value_type", kind)
    return any(
        test(kind) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean)
    )


def _numbers(rows: pa.Table, name: str) -> Floats:
    """Frames × numbers. A row that is missing, or of another width, is NaN."""
    cells = [cell if isinstance(cell, list) else [cell] for cell in rows[name].to_pylist()]
    width = max(map(len, cells))
    return np.array([cell if len(cell) == width else [None] * width for cell in cells], float)


def _embedded(path: Path, camera: str, only: object, frames: Sequence[int]) -> Iterator[Rgb]:
    names = [name for name in pq.read_schema(path).names if name in (camera, "frame_index")]
    cells = _in_order(pq.read_table(path, columns=names, filters=only))[camera]
    for frame in frames:
        content = (cells[frame].as_py() or {}).get("bytes") or b""
        yield np.array(Image.open(io.BytesIO(content)).convert("RGB"))
