"""Where a cloud of points stands on the table, and clouds for places that are not objects."""

import cv2
import numpy as np

from leap_core.arrays import Floats, Points


def centre(points: Points) -> Floats:
    """The middle of the footprint, at half height. A mean would lean towards the camera."""
    (x, y), _, _ = cv2.minAreaRect(points[:, :2].astype(np.float32))
    return np.array([x, y, (points[:, 2].min() + points[:, 2].max()) / 2])


def depth_inside(points: Points, position: Floats) -> float:
    """How far `position` is inside the footprint, seen from above; negative outside."""
    outline = cv2.convexHull((1e3 * points[:, :2]).astype(np.float32))
    return cv2.pointPolygonTest(outline, (1e3 * position[0], 1e3 * position[1]), True) / 1e3


def edge_along(points: Points, direction: Floats) -> Floats:
    """The level unit vector along an edge of the footprint that is nearest to `direction`."""
    angles = np.radians(cv2.minAreaRect(points[:, :2].astype(np.float32))[2] + 90 * np.arange(4))
    edges = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(4)])
    return np.asarray(edges[np.argmax(edges @ direction)])


def disc(middle: Floats, radius: float = 0.05, count: int = 256) -> Points:
    """A virtual region: points spread evenly over a level disc."""
    index = np.arange(count)
    distance, angle = radius * np.sqrt((index + 0.5) / count), index * np.pi * (3 - np.sqrt(5))
    level = np.stack([distance * np.cos(angle), distance * np.sin(angle), 0 * angle], axis=1)
    return np.asarray(middle + level)
