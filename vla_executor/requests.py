"""The canonical representation as the request that a policy's contract describes."""

from typing import Any

import numpy as np
from PIL import Image, ImageOps

from leap_core.arrays import Rgb
from leap_core.canonical import Canonical
from leap_core.contract import Contract, Signal
from leap_core.primitives import Kind
from leap_core.values import STROKE
from vla_executor.actions import Actions, anchor_of, pose_numbers
from vla_executor.network import POINTS, purpose_of


def make_request(contract: Contract, seen: Canonical, committed: Actions) -> dict[str, Any]:
    request = {key: _signal(s, contract, seen, committed) for key, s in contract.inputs.items()}
    points = _point_inputs(contract, seen, committed) if contract.takes_points else {}
    return request | points | contract.constants


def _signal(signal: Signal, contract: Contract, seen: Canonical, committed: Actions) -> Any:
    if signal == "prompt":
        return seen.instruction
    if signal in ("scene", "wrist"):
        return _fit(seen.picture(wrist=signal == "wrist"), contract)
    arm, progress = seen.arm, seen.progress
    if signal == "anchor":
        anchor = pose_numbers(contract, anchor_of(contract, arm, committed))
        return np.array([*anchor, _closing_after(seen, committed)], np.float32)
    peaks, grip = (progress.peak_force, progress.peak_turn), (arm.gripper_closing, arm.holding)
    closure, finger = 1 - arm.gripper_opening / STROKE, arm.gripper_opening / 2
    gripper = 1 - closure if contract.gripper == "1 opens" else closure
    pose = pose_numbers(contract, arm.tool)
    numbers = {
        "joints": arm.joints,
        "gripper": [gripper],
        "joints_gripper": [*arm.joints, gripper],
        "pose_opening": [*pose, arm.gripper_opening],
        "pose_fingers": [*pose, finger, -finger],
        "contact": [*arm.force, *peaks, *grip],
    }
    return np.array(numbers[signal], np.float32)


def _closing_after(seen: Canonical, committed: Actions) -> bool:
    return bool(committed.gripper_closing[-1]) if len(committed) else seen.arm.gripper_closing


def _fit(rgb: Rgb, contract: Contract) -> Rgb:
    rgb = rgb[:, ::-1].copy() if contract.mirrored else rgb
    if contract.image_fit == "none":
        return rgb
    fit = ImageOps.pad if contract.image_fit == "pad" else Image.Image.resize
    return np.array(
        fit(Image.fromarray(rgb), (contract.image_size,) * 2, Image.Resampling.BILINEAR)
    )


def point_observation(seen: Canonical) -> dict[str, Any]:
    """The point policy's inputs, less those that depend on what it has already committed."""
    arm, progress = seen.arm, seen.progress
    hauled, turned = np.linalg.norm([progress.hauled, progress.turned], axis=1)
    values = {
        "clouds": [(track or seen.object).points[:POINTS] for track in (seen.object, seen.target)],
        "has_target": seen.target is not None,
        "reference": arm.reference,
        "tool": arm.tool[:3, 3],
        "force": arm.force,
        "progress": [progress.peak_force, hauled, turned, progress.peak_turn],
        "object_shift": progress.object_shift,
        "gripper": [arm.gripper_opening, arm.gripper_closing, arm.holding],
    }
    return {name: np.array(value, np.float32) for name, value in values.items()} | {
        "kind": np.array(list(Kind).index(seen.kind)),
        "purpose": np.array(purpose_of(seen.kind, seen.following)),
    }


def _point_inputs(contract: Contract, seen: Canonical, committed: Actions) -> dict[str, Any]:
    closing, last = committed.gripper_closing, _closing_after(seen, committed)
    return point_observation(seen) | {
        "anchor": anchor_of(contract, seen.arm, committed).astype(np.float32),
        "committed": np.array([len(closing), closing.sum(), last], np.float32),
    }
