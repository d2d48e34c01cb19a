"""Turns live observations into episodes on disk, without holding up the thread that steers."""

import fcntl
import math
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from leap_core import dataset
from leap_core.dataset import Capture, EpisodeWriter, Step
from leap_core.dataset_index import write_index
from leap_core.failures import InputError
from leap_core.ros import convert
from leap_core.ros.frames import Observation

FPS = 10
_EARLY = 0.25  # of a period: a frame this early still counts as on time
_BACKLOG = 100  # frames that may wait for the encoder; later ones are dropped


@dataclass(frozen=True)
class Kept:
    index: int
    frames: int
    dropped_frames: int


@dataclass
class _Take:
    """The open episode."""

    first: Observation | None = None
    last: Observation | None = None
    slot: int = -1  # periods from the first to the last
    frames: int = 0
    dropped: int = 0


class _Discarded(Exception):
    pass


@contextmanager
def claim_dataset(root: Path) -> Iterator[None]:
    """Keep other recorders out of the folder, and repair what a crash left in it."""
    if root.exists() and not (root / "meta/leap").is_dir() and any(root.iterdir()):
        raise InputError(f"{root} is neither empty nor a data set of ours")
    (root / "meta/leap").mkdir(parents=True, exist_ok=True)
    folder = os.open(root, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another `leap record` is writing to {root}") from None
        dataset.remove_unfinished(root)
        write_index(root)
        yield
    finally:
        os.close(folder)


def require_same_cell(root: Path, cell_id: str, sample: Observation) -> None:
    """LeRobot has one rate and picture size for a data set, and a policy has one cell."""
    for index in dataset.episode_indices(root)[:1]:
        record = dataset.read_record(root, index)
        lenses = record.scene_camera, record.wrist_camera, sample.scene.camera, sample.wrist.camera
        sizes = [f"{lens.width}×{lens.height}" for lens in lenses]
        theirs = f'"{record.cell_id}" at {record.fps} fps, {sizes[0]} and {sizes[1]}'
        ours = f'"{cell_id}" at {FPS} fps, {sizes[2]} and {sizes[3]}'
        if theirs != ours:
            raise InputError(f"{root} holds the cell {theirs}; this is {ours}. Use a new folder")


class EpisodeRecorder:
    """One thread does all the writing, in order. `announce` is called once an episode is safe."""

    def __init__(
        self,
        root: Path,
        instruction: str,
        cell_id: str,
        device: str,
        announce: Callable[[Kept], None],
    ) -> None:
        self._root, self._instruction, self._cell_id = root, instruction, cell_id
        self._device, self._announce = device, announce
        self._take: _Take | None = None
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._jobs: deque[Future[None]] = deque()
        self._files = ExitStack()
        self._writer: EpisodeWriter | None = None
        self._index = 0

    @property
    def recording(self) -> bool:
        return self._take is not None

    def start(self) -> None:
        self._take = _Take()

    def add(self, observation: Observation) -> None:
        """Takes one observation in each period, whatever the cameras' rate."""
        self.check()
        take = self._take
        if take is None or len(self._jobs) >= _BACKLOG:
            return
        take.first = take.first or observation
        slot = _slot(take.first, convert.seconds(observation.header.stamp))
        if slot <= take.slot:
            return
        take.dropped += slot - take.slot - 1
        if take.last is not None:
            take.frames += 1
            self._submit(self._write, take.last, observation)
        take.last, take.slot = observation, slot

    def keep(self, now: float) -> bool:
        """False if it has no frames. `now` is the arm's time, which shows silent cameras up."""
        take, self._take = self._take, None
        if take is None or take.first is None or take.frames == 0:
            return False
        overdue = _slot(take.first, now) - take.slot
        capture = Capture(
            device=self._device,
            started_at=take.first.arm.stamp,
            dropped_frames=take.dropped + (overdue if overdue > FPS / 2 else 0),
        )
        self._submit(self._finish, take.frames, capture)
        return True

    def discard(self) -> None:
        self._take = None
        self._submit(self._abandon)

    def check(self) -> None:
        """Raise what the writer raised, such as a full disk."""
        while self._jobs and self._jobs[0].done():
            self._jobs.popleft().result()

    def close(self) -> None:
        """Discards the open episode, and waits for those that were kept."""
        self.discard()
        self._worker.shutdown()
        self.check()

    def _submit(self, job: Callable[..., None], *arguments: object) -> None:
        self._jobs.append(self._worker.submit(job, *arguments))

    def _write(self, seen: Observation, following: Observation) -> None:
        if self._writer is None:
            taken = set(dataset.episode_indices(self._root))
            self._index = next(index for index in count() if index not in taken)
            self._writer = self._files.enter_context(
                dataset.write_episode(
                    self._root, self._index, self._instruction, self._cell_id, FPS
                )
            )
        # The action is what the guard and the limits made of the command, not the command itself.
        after = following.arm
        step = Step(seen.arm, seen.scene, seen.wrist, after.reference, after.gripper_closing)
        self._writer.add(step)

    def _finish(self, frames: int, capture: Capture) -> None:
        if self._writer is None or len(self._writer.rows) != frames:
            self._abandon()  # a frame failed, and `check` says why
            return
        self._writer.capture, self._writer = capture, None
        self._files.close()
        self._announce(Kept(self._index, frames, capture.dropped_frames))
        write_index(self._root)

    def _abandon(self) -> None:
        self._writer = None
        self._files.__exit__(_Discarded, _Discarded(), None)


def _slot(first: Observation, time: float) -> int:
    return math.floor((time - convert.seconds(first.header.stamp)) * FPS + _EARLY)
