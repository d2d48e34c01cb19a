"""What depth adds to a mask: its solid part, its halves and the free spots beside it."""

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import Delaunay

from leap_core import regions
from leap_core.arrays import Floats, Mask, Points
from leap_core.values import Frame

MIN_POINTS = 30
RAISED = 0.008  # m above a surface at which something stands on it, well clear of depth's noise
_GAP = 0.012  # m of empty space that separates a thing from what its mask leaked onto
_FLATNESS = 0.0035  # m above its support at which a thing begins
_BESIDE = 0.08  # m from a thing's edge to the middle of a spot beside it
_SPOT_RADIUS = 0.06  # m
_TWO_THINGS = 0.13  # m across, from above; a small thing is less
_CELL = 0.01  # m, of a map of the table
_ROOMY = 0.08  # m to the nearest obstacle; more is no better
_TALL = 0.12  # m; what is higher above a surface than this is the arm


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


def separate(mask: Mask, frame: Frame) -> list[Mask]:
    """One mask for each of the small things that stand one behind another in this one."""
    core = solid(mask, frame)
    places = frame.points(core)[:, :2]
    if len(places) < MIN_POINTS or np.linalg.norm(np.ptp(places, axis=0)) < _TWO_THINGS:
        return [mask]
    cells = tuple(((places - places.min(axis=0)) / (2 * _GAP)).astype(int).T)
    grid = np.zeros(np.max(cells, axis=1) + 1, dtype=bool)
    grid[cells] = True
    pieces, count = ndimage.label(grid, np.ones((3, 3)))
    labelled = np.zeros(mask.shape, int)
    labelled[core] = pieces[cells]
    return [labelled == number + 1 for number in range(count)] if count > 1 else [mask]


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


def nearest_free_spot(mask: Mask, frame: Frame) -> Points | None:
    """A virtual region near a thing, on what it stands on, and towards the middle of the view."""
    level, everything = _support_height(mask, frame), frame.points(np.ones_like(mask))
    middle = regions.centre(frame.points(mask))[:2]
    spots, room = _room(everything, level, middle, reach=0.4)
    rows, columns = frame.rgb.shape[:2]
    eye, ahead = frame.camera.pose[:3, 3], frame.camera.unproject(columns / 2, rows / 2, 1.0)
    view = (eye + (ahead - eye) * (level - eye[2]) / (ahead - eye)[2])[:2]
    cost = np.linalg.norm(spots - middle, axis=-1) + 0.5 * np.linalg.norm(spots - view, axis=-1)
    cost = np.where(room >= _SPOT_RADIUS, cost - 6 * np.minimum(room, _ROOMY), np.inf)
    best = np.unravel_index(cost.argmin(), cost.shape)
    return regions.disc(np.append(spots[best], level)) if np.isfinite(cost[best]) else None


def lying_on(mask: Mask, frame: Frame) -> Mask:
    """The pixels of the largest thing that stands on a flat one."""
    if frame.depth is None:
        return np.zeros_like(mask)
    surface, seen = frame.points(mask), frame.depth > 0
    points = frame.points(seen)
    heights = points[:, 2] - _floor_of(surface)
    near = (heights > RAISED) & (heights < _TALL)
    near[near] = Delaunay(surface[:, :2]).find_simplex(points[near, :2]) >= 0
    seen[seen] = near
    pieces, count = ndimage.label(ndimage.binary_opening(seen, np.ones((3, 3))))
    return np.asarray(
        pieces == 1 + np.bincount(pieces[pieces > 0] - 1, minlength=count + 1).argmax()
    )


def landing(target: Points, frame: Frame, origin: Floats) -> Points | None:
    """Where to put something on a target whose middle is taken. None: in the middle, as usual.

    The way there from `origin` does not pass through what stands in the middle.
    """
    everything = frame.points(np.ones(frame.rgb.shape[:2], dtype=bool))
    level, middle = _floor_of(target), regions.centre(target)[:2]
    offsets, heights = everything[:, :2] - middle, everything[:, 2] - level
    standing = (heights > RAISED) & (heights < _TALL / 2)
    standing &= np.linalg.norm(offsets, axis=1) < 0.035
    if standing.sum() < MIN_POINTS:
        return None
    spots, room = _room(everything, level, middle, reach=0.2)
    room[Delaunay(target[:, :2]).find_simplex(spots) < 0] = 0
    ways, blocker = spots - origin[:2], middle + offsets[standing].mean(axis=0) - origin[:2]
    shares = (ways @ blocker / np.square(ways).sum(axis=-1).clip(1e-9)).clip(0, 1)
    passing = np.linalg.norm(ways * shares[..., None] - blocker, axis=-1) - 0.035
    best = np.unravel_index(ndimage.gaussian_filter(room.clip(max=passing), 1).argmax(), room.shape)
    return regions.disc(np.append(spots[best], level)) if room[best] > 0.025 else None


def _floor_of(points: Points) -> float:
    """The height at which most of a thing's surface lies."""
    counts, edges = np.histogram(points[:, 2], max(1, round(np.ptp(points[:, 2]) / 0.004)))
    return float(
        np.median(points[np.abs(points[:, 2] - edges[counts.argmax()] - 0.002) < 0.005, 2])
    )


def _room(points: Points, level: float, middle: Floats, reach: float) -> tuple[Floats, Floats]:
    """A grid of spots, and how far each is from anything but `level` surface that is in view."""
    size = round(2 * reach / _CELL)
    edges = [_CELL * (round((centre - reach) / _CELL) + np.arange(size + 1)) for centre in middle]
    heights = points[:, 2] - level
    flat, raised = (
        np.histogramdd(points[chosen, :2], bins=edges)[0]
        for chosen in (np.abs(heights) < RAISED, (heights > RAISED) & (heights < _TALL))
    )
    room = ndimage.distance_transform_edt(np.pad((flat > 0) & (raised < 3), 1))[1:-1, 1:-1]
    centres = np.meshgrid(*(edge[:-1] + _CELL / 2 for edge in edges), indexing="ij")
    return np.stack(centres, axis=-1), _CELL * (room - 0.5)
