"""One episode in the form that every reader gives it."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import av
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from leap_core.arrays import Floats, Pose, Rgb
from leap_core.primitives import Primitive
from leap_core.values import ArmState, Frame

Flags = NDArray[np.bool_]
Video = Callable[[Sequence[int]], Iterator[Rgb]]  # the pictures of some frames, in rising order
MAX_FRAMES = 100_000
SENSES = ("opening", "closing", "holding", "force")


class EpisodeError(Exception):
    """One episode is of no use. The text says why; the others go on."""


def check_length(frames: int) -> None:
    if not 2 <= frames <= MAX_FRAMES:
        raise EpisodeError(f"An episode has 2 to {MAX_FRAMES} frames, and it has {frames}.")


@contextmanager
def reading() -> Iterator[None]:
    """Whatever a damaged file makes a library raise becomes the episode's reason."""
    try:
        yield
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        av.FFmpegError,
        pa.ArrowException,
    ) as error:
        raise EpisodeError(f"It cannot be read: {error}") from error


@dataclass(frozen=True, eq=False)
class Motion:
    """The arm's states as columns, with the waypoint and the gripper command that followed each."""

    stamp: Floats
    time: Floats  # trajectory time
    joints: Floats
    tool: Pose
    reference: Pose
    force: Floats
    opening: Floats
    closing: Flags
    holding: Flags
    waypoint: Pose
    next_closing: Flags
    sensed: Flags  # which of SENSES were recorded; the others are inferred, or zero

    def __post_init__(self) -> None:
        check_length(len(self))
        if broken := [name for name, values in vars(self).items() if not np.isfinite(values).all()]:
            raise EpisodeError(f"Its {broken[0]} values are not all finite numbers.")
        if (np.diff(self.time) < 0).any():
            raise EpisodeError("Its time runs backwards.")

    def __len__(self) -> int:
        return len(self.time)

    @classmethod
    def of(cls, arms: Sequence[ArmState], waypoint: Pose, next_closing: Flags) -> "Motion":
        names = (
            *("stamp", "trajectory_time", "joints", "tool", "reference", "force"),
            *("gripper_opening", "gripper_closing", "holding"),
        )
        columns = [np.array([getattr(arm, name) for arm in arms]) for name in names]
        return cls(*columns, *[waypoint, next_closing, np.ones(len(SENSES), bool)])

    def arm(self, frame: int) -> ArmState:
        return ArmState(
            stamp=float(self.stamp[frame]),
            joints=self.joints[frame],
            tool=self.tool[frame],
            reference=self.reference[frame],
            force=self.force[frame],
            gripper_opening=float(self.opening[frame]),
            gripper_closing=bool(self.closing[frame]),
            holding=bool(self.holding[frame]),
            moving=True,
            trajectory_time=float(self.time[frame]),
        )


@dataclass(frozen=True, eq=False)
class Demonstration:
    instruction: str
    cell_id: str
    fps: float
    motion: Motion
    scene: Video | None = None
    wrist: Video | None = None
    # Calibrated scene and wrist frames with depth, where the source has those.
    frames: Callable[[], Iterator[tuple[Frame, Frame]]] | None = None
    footage: str = ""  # changes when the pictures do
    no_video: str = "The source has no video."
    name: str = ""  # where the source has more to call it by than a number
    plan: tuple[Primitive, ...] = ()  # if the source knows it
    flaw: str = ""  # why the source itself speaks against it

    @cached_property
    def fingerprint(self) -> str:
        """By content, so that it survives a copy of the source."""
        digest = hashlib.sha256(self.footage.encode())
        # Rounded, since another machine's trigonometry may differ in the last bit.
        for values in (self.motion.stamp, self.motion.tool[:, :3, 3], self.motion.opening):
            digest.update(np.rint(1e4 * values).astype(np.int64).tobytes())
        return digest.hexdigest()[:16]

    def observations(self) -> Iterator[tuple[ArmState, Frame, Frame]]:
        with reading():
            arms = map(self.motion.arm, range(len(self.motion)))
            for arm, pair in zip(arms, self.frames() if self.frames else (), strict=True):
                yield arm, *pair

    def pictures(self, frames: Sequence[int], *, wrist: bool = False) -> Iterator[Rgb]:
        video = self.wrist if wrist else self.scene
        if video is None:
            raise EpisodeError(self.no_video)
        with reading():
            yield from video(frames)


class Source(Protocol):
    """Opening one checks its conventions. Nothing ever writes to it."""

    @property
    def indices(self) -> Sequence[int]: ...

    def read(self, index: int) -> Demonstration: ...
