"""A policy's numbers as waypoints, and the seam between two chunks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats
from leap_core.contract import Contract, policy_failure
from leap_core.geometry import about_z, make_pose
from leap_core.values import ArmState

# The UR controller's `base` is base_link turned by half a turn.
UR_BASE = make_pose(np.zeros(3), about_z(np.pi))
_MOST_ACTIONS = 100
_FADE = 0.2  # s


@dataclass(frozen=True, eq=False)
class Actions:
    """Poses or joints at the contract's rate, each with a gripper command."""

    waypoints: Floats
    gripper_closing: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.gripper_closing)

    def __getitem__(self, part: slice) -> "Actions":
        return Actions(self.waypoints[part], self.gripper_closing[part])

    def __add__(self, other: "Actions") -> "Actions":
        return Actions(
            np.concatenate([self.waypoints, other.waypoints]),
            np.concatenate([self.gripper_closing, other.gripper_closing]),
        )


def no_actions(contract: Contract) -> Actions:
    return Actions(np.empty((0, 6) if contract.space == "joint" else (0, 4, 4)), np.empty(0, bool))


def anchor_of(contract: Contract, arm: ArmState, committed: Actions) -> Floats:
    """Where the arm will have been led when new actions take over."""
    if len(committed):
        return np.asarray(committed.waypoints[-1])
    return arm.joints if contract.space == "joint" else arm.reference


def read_actions(reply: Any) -> Floats:
    try:
        actions = np.atleast_2d(np.array(reply, dtype=float))
    except (ValueError, TypeError) as error:
        raise policy_failure(f"sent actions that are not numbers: {error}") from error
    if actions.ndim != 2 or actions.shape[1] != 7 or not len(actions):
        raise policy_failure(f"sent actions of shape {actions.shape}, not rows of seven numbers")
    if not np.isfinite(actions).all():
        raise policy_failure("sent actions that are not finite")
    return actions[:_MOST_ACTIONS]


def decode(contract: Contract, actions: Floats, anchor: Floats) -> Actions:
    """Deltas add up from `anchor`."""
    gripper = actions[:, 6]
    lowest = -1 if contract.gripper == "1 closes, -1 opens" else 0
    if gripper.min() < lowest - 0.5 or gripper.max() > 1.5:
        span = f"{gripper.min():.3g} to {gripper.max():.3g}"
        raise policy_failure(
            f'sent gripper values of {span}, but its contract says "{contract.gripper}"'
        )
    closing = (gripper > (lowest + 1) / 2) != (contract.gripper == "1 opens")
    if contract.space == "joint":
        joints = actions[:, :6] * contract.radians
        return Actions(
            anchor + joints.cumsum(axis=0) if contract.mode == "delta" else joints, closing
        )
    angles = actions[:, 3:6] * contract.radians
    euler = contract.rotation == "euler_xyz"
    rotations = Rotation.from_euler("xyz", angles) if euler else Rotation.from_rotvec(angles)
    poses = make_pose(actions[:, :3] * contract.metres, rotations.as_matrix())
    frame = UR_BASE if contract.frame == "base" else np.eye(4)
    if contract.mode == "absolute":
        return Actions(frame @ poses, closing)
    for index, step in enumerate(frame @ poses @ frame):
        if contract.frame == "tool":
            anchor = anchor @ step
        else:
            anchor = make_pose(anchor[:3, 3] + step[:3, 3], step[:3, :3] @ anchor[:3, :3])
        poses[index] = anchor
    return Actions(poses, closing)


def fade(old: Actions, new: Actions, rate: float) -> Actions:
    """Ease from what was planned into `new`, which keeps position and velocity continuous.

    Rotations go the short way round the sphere. The gripper is never averaged: the new one counts.
    """
    count = min(len(old), len(new) - 1, round(_FADE * rate))
    if count == 0:
        return new
    progress = np.arange(1, count + 1)[:, None] / (count + 1)
    share = progress**2 * (3 - 2 * progress)
    start, waypoints = old.waypoints[:count], new.waypoints.copy()
    end = waypoints[:count]
    if waypoints.ndim == 2:
        end[:] = start + share * (end - start)
    else:
        turns = Rotation.from_matrix(end[:, :3, :3] @ start[:, :3, :3].transpose(0, 2, 1))
        end[:, :3, :3] = (
            Rotation.from_rotvec(share * turns.as_rotvec()).as_matrix() @ start[:, :3, :3]
        )
        end[:, :3, 3] = start[:, :3, 3] + share * (end - start)[:, :3, 3]
    return Actions(waypoints, new.gripper_closing)
