"""Rigid transforms and the pinhole camera."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats, Points, Pose


def make_pose(position: ArrayLike, rotation: ArrayLike) -> Pose:
    """A pose, or a stack of them, from positions and 3×3 rotation matrices."""
    position = np.asarray(position, dtype=float)
    pose = np.zeros((*position.shape[:-1], 4, 4))
    pose[..., :3, :3] = rotation
    pose[..., :3, 3] = position
    pose[..., 3, 3] = 1.0
    return pose


def pose_from_vector(vector: ArrayLike) -> Pose:
    """From x, y, z and a rotation vector. Works on stacks."""
    vector = np.array(vector, dtype=float)
    return make_pose(vector[..., :3], Rotation.from_rotvec(vector[..., 3:]).as_matrix())


def pose_to_vector(pose: Pose) -> Floats:
    """To x, y, z and a rotation vector. For storage only: the vector flips sign near π."""
    rotation = Rotation.from_matrix(pose[..., :3, :3]).as_rotvec()
    return np.concatenate([pose[..., :3, 3], rotation], axis=-1)


def invert(pose: Pose) -> Pose:
    rotation = pose[:3, :3].T
    return make_pose(-rotation @ pose[:3, 3], rotation)


def transform(pose: Pose, points: Points) -> Points:
    return points @ pose[:3, :3].T + pose[:3, 3]


def about_z(angle: float) -> Floats:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])


def heading(pose: Pose) -> float:
    """The direction of a pose's x axis seen from above. The fingers close along that axis."""
    return float(np.arctan2(pose[1, 0], pose[0, 0]))


def tool_down(yaw: float = 0.0, lean: float = 0.0) -> Floats:
    """The tool pointing at the table, its tip swung by `lean` towards +y, then turned by `yaw`."""
    return np.asarray(Rotation.from_euler("xz", [np.pi + lean, yaw]).as_matrix())


def angle_between(first: Pose, second: Pose) -> float:
    return float(Rotation.from_matrix(first[:3, :3].T @ second[:3, :3]).magnitude())


def look_at(eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0.0, 0.0, 1.0)) -> Pose:
    """The pose of an optical frame (x right, y down, z forward) that looks at `target`."""
    forward = np.asarray(target, dtype=float) - np.asarray(eye, dtype=float)
    right = np.cross(forward, np.asarray(up, dtype=float))
    axes = np.stack([right, np.cross(forward, right), forward], axis=1)
    return make_pose(eye, axes / np.linalg.norm(axes, axis=0))


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole camera, and the pose of its optical frame in base_link."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    pose: Pose

    @property
    def matrix(self) -> Floats:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @cached_property
    def from_base(self) -> Pose:
        return invert(self.pose)

    def project(self, points: Points) -> tuple[Floats, Floats]:
        """Pixel positions (column, row) and depths of points in base_link."""
        local = transform(self.from_base, points)
        depths = local[:, 2]
        pixels = local[:, :2] / np.maximum(depths, 1e-6)[:, None]
        return pixels * (self.fx, self.fy) + (self.cx, self.cy), depths

    def unproject(self, columns: ArrayLike, rows: ArrayLike, depths: ArrayLike) -> Points:
        """The points in base_link that these pixels see."""
        z = np.asarray(depths, dtype=float)
        x = (np.asarray(columns) - self.cx) / self.fx * z
        y = (np.asarray(rows) - self.cy) / self.fy * z
        return transform(self.pose, np.stack([x, y, z], axis=-1))
