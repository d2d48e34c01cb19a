"""What depth adds to a mask: its solid part, its halves and the free spots beside it."""

import cv2
import numpy as np
from scipy import ndimage

from leap_core import regions
from leap_core.arrays import Floats, Mask, Points
from leap_core.values import Frame

MIN_POINTS = 30
_GAP = 0.012  # m of empty space that separates a thing from what its mask leaked onto
_FLATNESS = 0.0035  # m above its support at which a thing begins
_BESIDE = 0.08  # m from a thing's edge to the middle of a spot beside it
_SPOT_RADIUS = 0.06  # m


def solid(mask: Mask, frame: Frame) -> Mask:
    """The mask less its rim, its support and stray pieces, where depth is of something else."""
    core = cv2.erode(mask.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    core &= False if frame.depth is None else frame.depth > 0
    points = frame.points(core)
    if len(points) < MIN_POINTS:
        return core
    near = np.abs(points - np.median(points, axis=0)).max(axis=1) < 0.5
    near &= points[:, 2] > _support_height(mask, frame) + _FLATNESS
    core[core], points = near, points[near]
    cells = tuple(((points - points.min(axis=0, initial=9.0)) / _GAP).astype(int).T)
    grid = np.zeros(np.max(cells, axis=1, initial=0) + 1, dtype=bool)
    grid[cells] = True
    pieces = ndimage.label(grid, np.ones((3, 3, 3)))[0][cells]
    # The far wall of a cup is apart from the near one, and as much the cup as it.
    core[core] = np.bincount(pieces)[pieces] > 0.1 * len(pieces)
    return core


def _support_height(mask: Mask, frame: Frame) -> float:
    """The height of what the thing stands on: the lowest level that is plentiful around it."""
    around = cv2.dilate(mask.astype(np.uint8), np.ones((21, 21), np.uint8)).astype(bool) & ~mask
    heights = frame.points(around)[:, 2]
    return float(np.percentile(heights, 25)) if len(heights) else -np.inf


def direction(side: str, frame: Frame) -> Floats:
    """The level unit vector towards a side of the picture."""
    right = frame.camera.pose[:3, 0] * (1, 1, 0)
    right = right / np.linalg.norm(right)
    back = np.cross((0, 0, 1), right)
    return {"left": -right, "right": right, "back": back, "front": -back}[side]


def half(mask: Mask, towards: Floats, frame: Frame) -> Mask:
    """Cuts along the thing's own sides, since it rarely stands square to the camera."""
    points = frame.points(mask)
    corners = cv2.boxPoints(cv2.minAreaRect(points[:, :2].astype(np.float32)))
    axis = max(np.roll(corners, 1, axis=0) - corners, key=lambda edge: edge @ towards[:2])
    part = mask.copy()
    part[mask] = (points[:, :2] - corners.mean(axis=0)) @ axis > 0
    return part


def free_spot(points: Points, towards: Floats, frame: Frame) -> Points | None:
    """A virtual region beside a thing, if the camera sees that it is free and level."""
    middle = regions.centre(points)
    spot = (middle + towards * (((points - middle) @ towards).max() + _BESIDE))[:2]
    everything = frame.points(np.ones(frame.rgb.shape[:2], dtype=bool))
    heights = everything[np.linalg.norm(everything[:, :2] - spot, axis=1) < _SPOT_RADIUS, 2]
    if len(heights) < MIN_POINTS or np.ptp(np.percentile(heights, (1, 99))) > 0.01:
        return None
    return regions.disc(np.append(spot, np.median(heights)))
