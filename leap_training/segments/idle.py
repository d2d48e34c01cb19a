"""Finds the frames in which nothing happens. Trained on, they would teach a policy to freeze."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from leap_core.arrays import Floats, Pose
from leap_training.readers.demonstration import Motion

PAUSE = 0.5  # s; a shorter stillness is part of the motion, such as waiting for a grip
_SHIFT = 0.005  # m, over a whole pause
_TURN = 0.035  # rad
_OPENING = 0.002  # m
_FORCE = 4.0  # N
_CREEP = 2  # times the above
_AFTERMATH = 1.0  # s that stay, for a live switch that comes late
_TREMOR = 0.1  # s over which poses are averaged


def idle_stretches(motion: Motion, fps: float) -> tuple[tuple[int, int], ...]:
    """The start and stop of each. A pause's last frame stays: it shows how to set off again."""
    smoothing = max(1, round(_TREMOR * fps))
    # Each column is scaled so that a change of 1 is something happening.
    signals = np.column_stack(
        [
            *(_scaled(poses, smoothing) for poses in (motion.tool, motion.waypoint)),
            motion.opening / _OPENING,
            ndimage.uniform_filter1d(motion.force / _FORCE, smoothing, axis=0),
            motion.closing,
            motion.next_closing,
        ]
    )
    span = max(1, round(PAUSE * fps))
    # The arm stood still before the recording and after it, so there any stillness is a pause.
    padded = np.pad(signals, ((span, span), (0, 0)), mode="edge")
    highest = ndimage.maximum_filter1d(padded, span + 1, axis=0, origin=-((span + 1) // 2))
    lowest = ndimage.minimum_filter1d(padded, span + 1, axis=0, origin=-((span + 1) // 2))
    pause_begins = ((highest - lowest) < 1).all(axis=1)[: len(motion) + span]
    idle = np.convolve(pause_begins, np.ones(span))[span : span + len(motion)] > 0
    idle[-1] = idle[-2]
    rested = signals[0]
    for frame in np.flatnonzero(idle):
        # A creep is no pause: it keeps a frame now and then, and so leaves no jump.
        rested = rested if frame == 0 or idle[frame - 1] else signals[frame]
        idle[frame] = np.abs(signals[frame] - rested).max() < _CREEP
    edges = np.flatnonzero(np.diff(idle, prepend=False, append=False))
    return tuple((start, stop) for start, stop in edges.reshape(-1, 2).tolist())


def with_aftermath(
    idle: Sequence[tuple[int, int]], end: int, length: int, fps: float
) -> tuple[tuple[int, int], ...]:
    """Adds what follows the last primitive's `end`: operators wander before they stop recording."""
    over = end + round(_AFTERMATH * fps) + 1
    if over >= length:
        return tuple(idle)
    return *((start, min(stop, over)) for start, stop in idle if start < over), (over, length)


def active_frames(length: int, idle: Sequence[tuple[int, int]]) -> NDArray[np.intp]:
    active = np.ones(length, bool)
    for start, stop in idle:
        active[start:stop] = False
    return np.flatnonzero(active)


def _scaled(poses: Pose, smoothing: int) -> Floats:
    columns = np.column_stack([poses[:, :3, 3] / _SHIFT, poses[:, :3, :3].reshape(-1, 9) / _TURN])
    return np.asarray(ndimage.uniform_filter1d(columns, smoothing, axis=0, mode="nearest"))
