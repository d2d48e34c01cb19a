"""Demonstrations at the rate of a policy, which is at most their own."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from leap_core.arrays import Pose
from leap_core.geometry import make_pose


class Resampled(NamedTuple):
    frames: NDArray[np.int_]  # whose observations to take
    waypoints: Pose
    closing: NDArray[np.bool_]


def resample(waypoints: Pose, closing: NDArray[np.bool_], fps: float, rate: float) -> Resampled:
    """An action is where to be one period after its observation, at either rate."""
    stride, last = fps / rate, len(waypoints) - 1
    starts = np.arange(int(last / stride + 1e-6) + 1) * stride
    ends = np.minimum(starts + stride - 1, last)
    before = np.floor(ends + 1e-6).astype(int)
    first, second = waypoints[before], waypoints[np.minimum(before + 1, last)]
    share = (ends - before)[:, None]
    turns = Rotation.from_matrix(second[:, :3, :3] @ first[:, :3, :3].transpose(0, 2, 1))
    poses = make_pose(
        first[:, :3, 3] + share * (second - first)[:, :3, 3],
        Rotation.from_rotvec(share * turns.as_rotvec()).as_matrix() @ first[:, :3, :3],
    )
    return Resampled(np.rint(starts).astype(int), poses, closing[np.rint(ends).astype(int)])
