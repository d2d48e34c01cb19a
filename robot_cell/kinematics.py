"""UR5e kinematics in base_link, compiled because they run in every servo cycle."""

import numba
import numpy as np

from leap_core.arrays import Floats, Pose
from leap_core.geometry import make_pose

JOINT_NAMES = (
    "shoulder_pan_joint",
    "shoulder_lift_joint",
    "elbow_joint",
    "wrist_1_joint",
    "wrist_2_joint",
    "wrist_3_joint",
)
# From the flange to the point between the 2F-85's pads.
DEFAULT_TOOL = make_pose((0.0, 0.0, 0.1558), np.eye(3))

# Universal Robots' nominal Denavit-Hartenberg parameters.
DH_D = (0.1625, 0.0, 0.0, 0.1333, 0.0997, 0.0996)
DH_A = (0.0, -0.425, -0.3922, 0.0, 0.0, 0.0)
_DH_SIN_ALPHA = (1.0, 0.0, 0.0, 1.0, -1.0, 0.0)
_DH_COS_ALPHA = (0.0, 1.0, 1.0, 0.0, 0.0, 1.0)


@numba.njit(cache=True)
def link_frames(joints: Floats, tool: Pose) -> Pose:
    """Eight poses: the controller's base, the six links and the tool centre point."""
    frames = np.zeros((8, 4, 4))
    # The controller's base frame is base_link turned by half a turn.
    frames[0] = np.diag(np.array([-1.0, -1.0, 1.0, 1.0]))
    for i in range(6):
        cos, sin = np.cos(joints[i]), np.sin(joints[i])
        cos_alpha, sin_alpha = _DH_COS_ALPHA[i], _DH_SIN_ALPHA[i]
        link = np.array(
            (
                (cos, -sin * cos_alpha, sin * sin_alpha, DH_A[i] * cos),
                (sin, cos * cos_alpha, -cos * sin_alpha, DH_A[i] * sin),
                (0.0, sin_alpha, cos_alpha, DH_D[i]),
                (0.0, 0.0, 0.0, 1.0),
            )
        )
        frames[i + 1] = frames[i] @ link
    frames[7] = frames[6] @ tool
    return frames


def forward(joints: Floats, tool: Pose = DEFAULT_TOOL) -> Pose:
    """The pose of the tool centre point."""
    return np.asarray(link_frames(joints, tool)[7])


@numba.njit(cache=True)
def jacobian(frames: Pose) -> Floats:
    """Joint speeds to the tool's linear (first three rows) and angular velocity."""
    result = np.empty((6, 6))
    for i in range(6):
        result[:3, i] = np.cross(frames[i, :3, 2], frames[7, :3, 3] - frames[i, :3, 3])
        result[3:, i] = frames[i, :3, 2]
    return result


def inverse(pose: Pose, near: Floats, tool: Pose = DEFAULT_TOOL) -> Floats | None:
    """The joints that reach `pose` by a continuous motion from `near`, or None."""
    joints, converged = _descend(np.ascontiguousarray(pose), near.copy(), tool)
    return joints if converged else None


@numba.njit(cache=True)
def _descend(pose: Pose, joints: Floats, tool: Pose) -> tuple[Floats, bool]:
    error = np.zeros(6)
    for _ in range(60):
        frames = link_frames(joints, tool)
        error[:3] = pose[:3, 3] - frames[7, :3, 3]
        error[3:] = 0.0
        for axis in range(3):
            error[3:] += 0.5 * np.cross(frames[7, :3, axis], pose[:3, axis])
        # Compare matrices: the angular error above also vanishes at half a turn.
        if np.abs(pose - frames[7]).max() < 1e-7:
            return joints, True
        matrix = jacobian(frames)
        step = matrix.T @ np.linalg.solve(matrix @ matrix.T + 1e-5 * np.eye(6), error)
        joints += step / max(1.0, np.abs(step).max() / 0.2)
    return joints, False
