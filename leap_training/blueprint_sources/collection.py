"""Turns episodes of any source into rows, and accounts for those that it cannot use."""

import hashlib
import io
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

from PIL import Image

from leap_core.arrays import Rgb
from leap_core.failures import InputError
from leap_core.files import atomic_path
from leap_training.blueprint.rows import Row, read_rows

_AT_ONCE = 256  # episodes; bounds what waits in memory
_JPEG_QUALITY = 95


@dataclass(frozen=True)
class Recorded:
    name: str  # for reports
    task: str
    steps: Sequence[str]
    first_frame: Callable[[], Rgb]  # raises an `InputError` if there is none


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


class Collection:
    """Pictures go beside `out`, named by their content, so an older data set stays whole."""

    def __init__(self, out: Path, on_skip: Callable[[Skipped], None]) -> None:
        self._out = out
        self._on_skip = on_skip
        self._writing = threading.Lock()  # two episodes may begin with the same picture
        self.tasks = Counter[str]()
        self.skipped: list[Skipped] = []

    def rows(self, episodes: Iterable[Recorded | Skipped], workers: int = 1) -> Iterator[Row]:
        remaining = iter(episodes)
        with ThreadPoolExecutor(workers) as threads:
            while batch := list(islice(remaining, _AT_ONCE)):
                for result in threads.map(self._row, batch):
                    if isinstance(result, Skipped):
                        self.skipped.append(result)
                        self._on_skip(result)
                    else:
                        self.tasks[result.task] += 1
                        yield result

    def adopt(self, dataset: Path) -> Iterator[Row]:
        """The rows of another data set, with copies of its pictures."""
        for image, rows in groupby(read_rows(dataset), lambda row: row.image):
            copy = self._store((dataset.parent / image).read_bytes(), Path(image).suffix)
            for row in rows:
                if row.points is None:
                    self.tasks[row.task or row.prompt] += 1
                yield row.model_copy(update={"image": copy})

    def _row(self, episode: Recorded | Skipped) -> Row | Skipped:
        if isinstance(episode, Skipped):
            return episode
        task = " ".join(episode.task.split())
        steps = [" ".join(step.split()) for step in episode.steps]
        if not (task and steps and all(steps)):
            return Skipped(episode.name, "it lacks the task's name or the text of a step")
        try:
            frame = episode.first_frame()
        except InputError as error:
            return Skipped(episode.name, str(error))
        jpeg = io.BytesIO()
        Image.fromarray(frame).save(jpeg, "JPEG", quality=_JPEG_QUALITY)
        return Row(image=self._store(jpeg.getvalue(), ".jpg"), prompt=task, steps=steps, task=task)

    def _store(self, picture: bytes, suffix: str) -> str:
        digest = hashlib.sha256(picture).hexdigest()
        name = f"{self._out.stem}-images/{digest[:2]}/{digest[2:20]}{suffix}"
        path = self._out.parent / name
        with self._writing:
            if not path.exists():
                with atomic_path(path) as scratch:
                    scratch.write_bytes(picture)
        return name
