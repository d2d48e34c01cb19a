"""Demonstrations at the rate of a policy, which is at most their own."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from leap_core.arrays import Pose
from leap_core.geometry import make_pose
from leap_training.segments import Outcome, Sample, samples


class Resampled(NamedTuple):
    frames: NDArray[np.int_]  # whose observations to take
    waypoints: Pose
    closing: NDArray[np.bool_]


def resample(waypoints: Pose, closing: NDArray[np.bool_], fps: float, rate: float) -> Resampled:
    """An action is where to be one period after its observation, at either rate."""
    stride, last = fps / rate, len(waypoints) - 1
    starts = np.arange(int(last / stride + 1e-6) + 1) * stride
    ends = np.clip(starts + stride - 1, 0, last)
    before = np.floor(ends + 1e-6).astype(int)
    first, second = waypoints[before], waypoints[np.minimum(before + 1, last)]
    share = (ends - before)[:, None]
    turns = Rotation.from_matrix(second[:, :3, :3] @ first[:, :3, :3].transpose(0, 2, 1))
    poses = make_pose(
        first[:, :3, 3] + share * (second - first)[:, :3, 3],
        Rotation.from_rotvec(share * turns.as_rotvec()).as_matrix() @ first[:, :3, :3],
    )
    return Resampled(np.rint(starts).astype(int), poses, closing[np.rint(ends).astype(int)])


def resampled_samples(folder: Path, outcome: Outcome, rate: float) -> Iterator[Sample]:
    """With pictures, one at a time."""
    actions = [(sample.waypoint, sample.gripper_closing) for sample in samples(folder, outcome)]
    waypoints, closing = map(np.array, zip(*actions, strict=True))
    chosen = resample(waypoints, closing, outcome.fps, rate)
    places = {frame: place for place, frame in enumerate(chosen.frames.tolist())}
    for frame, sample in enumerate(samples(folder, outcome, pictures=True)):
        if (place := places.get(frame)) is not None:
            closes = bool(chosen.closing[place])
            yield replace(sample, waypoint=chosen.waypoints[place], gripper_closing=closes)
