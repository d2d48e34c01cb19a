"""Where a LeRobot data set, v2 or v3, keeps each episode's rows, text and videos."""

import json
import re
from functools import cache
from glob import escape
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field

from leap_core.failures import InputError
from leap_training.user_files import read_json

_FIELD = re.compile(r"\{(\w+)(?::(0?\d{0,2}d))?\}")


class Feature(BaseModel):
    dtype: str
    names: Any = None


class Info(BaseModel):
    codebase_version: str
    robot_type: str | None = None
    fps: float = Field(gt=0, le=10_000)
    chunks_size: int = Field(default=1000, gt=0)
    data_path: str
    video_path: str | None = None
    features: dict[str, Feature]


class Layout:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.info = read_json(root / "meta/info.json", Info)
        version = self.info.codebase_version
        if not version.startswith(("v2.", "v3.")):
            raise InputError(f"{root} is LeRobot {version}; v2.0, v2.1 and v3.0 can be read")
        self.concatenated = version.startswith("v3.")
        for template in filter(None, (self.info.data_path, self.info.video_path)):
            if template.startswith("/") or ".." in PurePosixPath(template).parts:
                raise InputError(f"{root}: the path template {template} leaves the data set")
        try:
            self._episodes, self._tasks = self._read_v3() if self.concatenated else self._read_v2()
            indices = self._episodes["episode_index"].to_pylist()
            self._rows = {int(index): row for row, index in enumerate(indices)}
        except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
            raise InputError(f"{root}/meta is not that of LeRobot {version}: {error!r}") from error
        self.indices = sorted(self._rows)
        self._search = cache(self._matching)

    def entry(self, index: int) -> dict[str, Any]:
        (row,) = self._episodes.slice(self._rows[index], 1).to_pylist()
        return {name: value for name, value in row.items() if value is not None}

    def instruction(self, index: int, task_indices: list[int]) -> str:
        texts = [self._tasks[task] for task in dict.fromkeys(task_indices) if task in self._tasks]
        # DROID joins its annotators' alternatives with bars, and leaves some of them blank.
        wordings = (
            str(text).split("|") for text in texts or self.entry(index).get("tasks", [])[:1]
        )
        firsts = (next(filter(None, map(str.strip, options)), "") for options in wordings)
        return ", then ".join(filter(None, firsts))

    def data_files(self, index: int) -> list[Path]:
        """Those that may hold the episode: one, unless the metadata leave that open."""
        return self._files(self.info.data_path, index, "data", "")

    def video(self, index: int, camera: str) -> tuple[Path, float] | None:
        """The file, and the time in it at which the episode begins."""
        files = self._files(self.info.video_path or "", index, f"videos/{camera}", camera)
        if len(files) != 1 or not files[0].is_file():
            return None
        entry = self.entry(index)
        before = entry.get("dataset_from_index", 0) / self.info.fps
        return files[0], entry.get(f"videos/{camera}/from_timestamp", before)

    def _files(self, template: str, index: int, prefix: str, camera: str) -> list[Path]:
        entry = self.entry(index)
        chunk = None if self.concatenated else index // self.info.chunks_size
        known = {
            "chunk": entry.get(f"{prefix}/chunk_index", chunk),
            "file": entry.get(f"{prefix}/file_index"),
            "episode": index,
            "key": camera,
        }

        def fill(field: re.Match[str]) -> str:
            value = next((value for word, value in known.items() if word in field[1]), None)
            return field[0] if value is None else format(value, field[2] or "")

        path = _FIELD.sub(fill, template)
        return self._search(path) if _FIELD.search(path) else [self._root / path]

    def _matching(self, template: str) -> list[Path]:
        literals = _FIELD.split(template)[:: _FIELD.groups + 1]
        numbered = re.compile(r"\d+".join(map(re.escape, literals)) + "$")
        paths = self._root.glob("*".join(map(escape, literals)))
        return sorted(path for path in paths if numbered.search(path.as_posix()))

    def _read_v2(self) -> tuple[pa.Table, dict[int, str]]:
        episodes, tasks = (self._root / f"meta/{name}.jsonl" for name in ("episodes", "tasks"))
        rows = [
            {name: row.get(name) for name in ("episode_index", "length", "tasks")}
            for row in _read_lines(episodes)
        ]
        texts = (
            {row["task_index"]: row["task"] for row in _read_lines(tasks)} if tasks.exists() else {}
        )
        return pa.Table.from_pylist(rows), texts

    def _read_v3(self) -> tuple[pa.Table, dict[int, str]]:
        tables = []
        for path in sorted(self._root.glob("meta/episodes/**/*.parquet")):
            with pq.ParquetFile(path) as file:
                names = [name for name in file.schema_arrow.names if not name.startswith("stats")]
                tables.append(file.read(names))
        if not tables:
            raise FileNotFoundError("meta/episodes has no parquet file")
        texts: dict[int, str] = {}
        if (path := self._root / "meta/tasks.parquet").exists():
            tasks = pq.ParquetFile(path).read().to_pydict()
            written = tasks.get("task") or tasks["__index_level_0__"]
            texts = dict(zip(tasks["task_index"], written, strict=True))
        return pa.concat_tables(tables, promote_options="permissive"), texts


def _read_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8-sig") as lines:
        return [dict(json.loads(line)) for line in lines if line.strip()]
