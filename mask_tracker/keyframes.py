"""Runs the heavy tracker on occasional frames, in a thread that the loop does not wait for."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Literal

from pydantic import Field

from leap_core.arrays import Mask
from leap_core.files import Strict
from mask_tracker.heavy.interface import HeavyTracker, View

_HURRY = 4  # times the usual rate of keyframes, while a thing is in doubt
_PATIENCE = 120.0  # s of wall time that lockstep waits for one keyframe
_ROUNDING = 1e-4  # s


class TrackerSettings(Strict):
    keyframe_tracker: Literal["sam2", "cutie", "none"] = Field(
        default="sam2", description="The heavy tracker that corrects keyframes: sam2, cutie or none"
    )
    keyframe_weights: str = Field(
        default="", description="Its model name, folder or file; empty for the published weights"
    )
    keyframe_size: int = Field(
        default=256, ge=128, le=1024, multiple_of=32, description="Longer side of what it sees, px"
    )
    keyframe_device: str = Field(default="auto", description="Where it runs: auto, cpu or cuda")
    keyframe_period: float = Field(
        default=4.0, ge=0, description="Between keyframes, s; a quarter of it for a thing in doubt"
    )
    lockstep_latency: float = Field(
        default=0.0,
        ge=0,
        description="From a keyframe to its correction in lockstep, s; 0 takes it when it is ready",
    )


class Keyframes:
    """One heavy tracker and its thread. It serves one `Tracker` at a time, the newest."""

    def __init__(self, heavy: HeavyTracker, settings: TrackerSettings) -> None:
        self._heavy, self._settings = heavy, settings
        self._worker = ThreadPoolExecutor(1, "keyframes")
        self.restart(0)

    def restart(self, objects: int) -> None:
        """Begin another task. An answer about the last one is dropped."""
        self._objects = objects
        self._job: Future[list[Mask]] | None = None
        self.taken_at = 0.0
        self.count = 0
        self.fault = ""

    def wanted(self, stamp: float, *, in_doubt: bool) -> bool:
        period = self._settings.keyframe_period / (_HURRY if in_doubt else 1)
        due = not self.count or stamp - self.taken_at > period - _ROUNDING
        return due and self._job is None and not self.fault

    def submit(self, stamp: float, views: Sequence[View]) -> None:
        first, objects = not self.count, self._objects

        def follow() -> list[Mask]:
            if first:
                self._heavy.start(len(views), objects)
            return self._heavy.step(views)

        self._job, self.taken_at = self._worker.submit(follow), stamp
        self.count += 1

    def collect(self, stamp: float) -> list[Mask] | None:
        """The last keyframe's masks, once. In lockstep, only `stamp` decides when."""
        job, latency = self._job, self._settings.lockstep_latency
        if job is None or stamp - self.taken_at < latency - _ROUNDING:
            return None
        if latency:
            self.finish()
        elif not job.done():
            return None
        self._job = None
        error = job.exception() if job.done() else TimeoutError(f"no answer in {_PATIENCE} s")
        if error is None:
            return job.result()
        # The arm may be moving, and the light step can do without corrections.
        self.fault = f"{type(error).__name__}: {error}"
        logging.getLogger(__name__).error("No more keyframes in this task. %s", self.fault)
        return None

    def finish(self) -> None:
        """Wait for the keyframe in hand."""
        if self._job is not None:
            wait([self._job], _PATIENCE)


def load_keyframes(settings: TrackerSettings) -> Keyframes | None:
    if settings.keyframe_tracker == "none":
        return None
    return Keyframes(load_tracker(settings), settings)


def load_tracker(settings: TrackerSettings) -> HeavyTracker:
    from mask_tracker.heavy.loading import load_heavy  # the light step alone needs no torch

    return load_heavy(
        settings.keyframe_tracker,
        settings.keyframe_weights,
        settings.keyframe_size,
        settings.keyframe_device,
    )
