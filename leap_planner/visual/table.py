"""The table seen from above as a grid: the thing on the left, its target on the right."""

from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from leap_core import regions
from leap_core.arrays import Floats, Mask, Points, Pose
from leap_core.files import Strict
from leap_core.values import Frame, Track

SIDE = 7
START, GOAL = (SIDE // 2, 0), (SIDE // 2, SIDE - 1)
_LEVEL, _OVER_TARGET = 0.08, 0.03  # m: a routed thing's foot stays this far over either support
_BAND = (0.01, 0.13)  # m above that, in which something stands in the way of it or the fingers
_FEWEST = 30  # points
_HAND, _WRIST, _WRIST_ABOVE, _CAMERA = 0.085, 0.22, 0.13, 0.08  # m, radii and a height
_WINDOW = 3  # px around a cell's middle


class RoutingSettings(Strict):
    weights: str = Field(default="", description="A FrozenLake planner; empty for the shipped one")
    clearance: float = Field(
        default=0.075, gt=0, le=0.3, description="From the tool's axis to a tall thing, m"
    )
    row_spacing: float = Field(default=0.08, ge=0.02, le=0.3, description="Across the way, m")
    nearest: float = Field(default=0.28, ge=0, le=2, description="A waypoint to the base's axis, m")
    farthest: float = Field(default=0.78, gt=0, le=2, description="Likewise, m")


@dataclass(frozen=True, eq=False)
class Table:
    middles: Floats  # SIDE×SIDE×3, at the height of the carry
    holes: Mask  # near something tall, out of reach, or hidden from the camera


def survey(
    scene: Frame,
    hand: tuple[Pose, Pose],
    thing: Track,
    start: Floats,
    target: Track,
    settings: RoutingSettings,
) -> Table | None:
    """None if nothing stands in the straight way.

    `hand` has the poses of the tool and the wrist camera; `start` is the foot of the thing.
    """
    goal = regions.centre(target.points)
    level = max(start[2] + _LEVEL, target.points[:, 2].max() + _OVER_TARGET)
    tall = _tall_points(scene, hand, [thing, target], level)[:, :2] - start[:2]
    way = goal[:2] - start[:2]
    length = max(float(np.linalg.norm(way)), 1e-6)
    axes = np.array([[way[1], -way[0]], way]) / length  # down the picture, and to its right
    across, along = axes @ tall.T
    between = (along > 0) & (along < length) & (np.abs(across) < settings.clearance)
    if between.sum() < _FEWEST:
        return None
    steps = np.array([settings.row_spacing, length / (SIDE - 1)])
    offsets = (np.indices((SIDE, SIDE)).transpose(1, 2, 0) - START) * steps @ axes
    middles = np.dstack([start[:2] + offsets, np.full((SIDE, SIDE), level)])
    # Far enough that the way between two free cells is clear too.
    room = np.hypot(settings.clearance, steps.max() / 2)
    crowded = [[(np.linalg.norm(tall - at, axis=1) < room).sum() for at in row] for row in offsets]
    reach = np.linalg.norm(middles[..., :2], axis=-1)
    holes = np.greater(crowded, _FEWEST / 3) | (reach < settings.nearest)
    holes |= (reach > settings.farthest) | _hidden(scene, np.add(middles, (0, 0, sum(_BAND) / 2)))
    holes[START] = holes[GOAL] = False
    return Table(middles, holes)


def _tall_points(scene: Frame, hand: tuple[Pose, Pose], own: list[Track], level: float) -> Points:
    size = scene.camera.height, scene.camera.width
    masked = np.any([track.scene.full(*size) for track in own], axis=0).astype(np.uint8)
    points = scene.points(cv2.dilate(masked, np.ones((7, 7), np.uint8)) == 0)
    points = points[(points[:, 2] > level + _BAND[0]) & (points[:, 2] < level + _BAND[1])]
    offsets = points - hand[0][:3, 3]
    radius = np.where(offsets[:, 2] > _WRIST_ABOVE, _WRIST, _HAND * (offsets[:, 2] > -0.03))
    ours = np.linalg.norm(offsets[:, :2], axis=1) < radius
    ours |= np.linalg.norm(points - hand[1][:3, 3], axis=1) < _CAMERA
    return np.asarray(points[~ours])


def _hidden(scene: Frame, places: Floats) -> Mask:
    """Free room is only what the depth camera sees through."""
    assert scene.depth is not None
    pixels, depths = scene.camera.project(places.reshape(-1, 3))
    hidden = []
    for (column, row), depth in zip(np.rint(pixels).astype(int), depths, strict=True):
        around = scene.depth[row - _WINDOW : row + _WINDOW, column - _WINDOW : column + _WINDOW]
        inside = depth > 0 and min(row, column) >= _WINDOW and around.size
        hidden.append(not inside or np.median(around) < depth)
    return np.reshape(hidden, places.shape[:2])
