"""A policy's numbers as waypoints, and the seam between two chunks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats, Pose
from leap_core.contract import Contract, policy_failure
from leap_core.geometry import about_z, make_pose, pose_to_vector
from leap_core.values import ArmState

# The UR controller's `base` is base_link turned by half a turn.
_UR_BASE = make_pose(np.zeros(3), about_z(np.pi))
_MOST_ACTIONS = 100
_LARGEST = 1e6  # in any unit; arithmetic on rotations overflows long before infinity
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
    except (ValueError, TypeError, OverflowError) as error:
        raise policy_failure(f"sent actions that are not numbers: {error}") from error
    if actions.ndim != 2 or actions.shape[1] != 7 or not len(actions):
        raise policy_failure(f"sent actions of shape {actions.shape}, not rows of seven numbers")
    if not np.isfinite(actions).all():
        raise policy_failure("sent actions that are not finite")
    if (largest := np.abs(actions).max()) > _LARGEST:
        raise policy_failure(f"sent actions as large as {largest:.3g}")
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
    frame = _UR_BASE if contract.frame == "base" else np.eye(4)
    if contract.mode == "absolute":
        return Actions(frame @ poses, closing)
    for index, step in enumerate(frame @ poses @ frame):
        if contract.frame == "tool":
            anchor = anchor @ step
        else:
            anchor = make_pose(anchor[:3, 3] + step[:3, 3], step[:3, :3] @ anchor[:3, :3])
        poses[index] = anchor
    return Actions(poses, closing)


def encode(contract: Contract, actions: Actions, anchor: Pose) -> Floats:
    """The inverse of `decode`, for poses."""
    poses = actions.waypoints
    if contract.mode == "absolute":
        numbers = pose_numbers(contract, poses)
    else:
        before = np.concatenate([anchor[None], poses[:-1]])
        turns = poses[:, :3, :3] @ before[:, :3, :3].transpose(0, 2, 1)
        steps = make_pose((poses - before)[:, :3, 3], turns)
        frame = _UR_BASE if contract.frame == "base" else np.eye(4)
        numbers = pose_to_vector(
            np.linalg.inv(before) @ poses if contract.frame == "tool" else frame @ steps @ frame
        )
    if contract.rotation == "euler_xyz":
        numbers[:, 3:] = Rotation.from_rotvec(numbers[:, 3:]).as_euler("xyz")
    opens = -1 if contract.gripper == "1 closes, -1 opens" else 0
    gripper = np.where(actions.gripper_closing != (contract.gripper == "1 opens"), 1, opens)
    return np.column_stack([numbers / np.repeat([contract.metres, contract.radians], 3), gripper])


def pose_numbers(contract: Contract, poses: Pose) -> Floats:
    """Position and rotation vector in the contract's frame. Works on stacks.

    A tool that points down is at half a turn, where the usual vector jumps to its opposite. Like
    LIBERO's, this one grows past π instead, which a model can learn.
    """
    in_base = contract.frame == "base"
    numbers = pose_to_vector(_UR_BASE @ poses if in_base else poses)
    turns = numbers[..., 3:]
    angles = np.linalg.norm(turns, axis=-1, keepdims=True)
    jumped = (angles > np.pi / 2) & (turns[..., [int(in_base)]] < 0)
    turns *= np.where(jumped, 1 - 2 * np.pi / np.maximum(angles, 1), 1)
    return numbers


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
