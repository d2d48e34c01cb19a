"""Second looks at a thing that is already known, which must not take another for it."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from leap_core import regions
from leap_core.arrays import Points
from leap_core.failures import TaskError
from leap_core.values import Frame
from mask_tracker import matching, shapes
from mask_tracker.grounder import Grounder
from mask_tracker.names import not_found
from mask_tracker.segmenter import Box
from mask_tracker.thing import SURE, Sighting, Thing

_SAME_COLOUR = 0.04  # in chromaticity
_TOUCHING = 0.015  # m between an old point and a new one
_OVERLAP = 0.4  # share of the old points in view that the new shape must touch
_MOVED = 0.04  # m
_MOSTLY_HIDDEN = 0.45  # share of its points that shows
_GLIMPSED = 0.04
_SHOWING = 60  # percentile of its visible points: the rest may be glimpses through a gap
_AROUND = 0.1  # m
_SMALL = 0.09  # m from its middle
_AREA = (0.3, 3.0)  # of the pixels that it first had
_SIZE = 0.25  # share by which it may seem larger or smaller


def same_colour(found: Sighting, before: Sighting) -> bool:
    """Colour by colour, not on average: from elsewhere, its faces show in other proportions."""
    if found.pixels is None or before.pixels is None:
        return False
    new, old = (p / (p.sum(axis=1, keepdims=True) + 1.0) for p in (found.pixels, before.pixels))
    return bool(np.mean(KDTree(old).query(new)[0] < _SAME_COLOUR) > 0.8)


def by_colour(thing: Thing, scene: Frame) -> Sighting | None:
    """The one patch of its colours and its size that stands where none stood before.

    It needs no name, so it also finds "the left cup" and a thing that was clicked.
    """
    if scene.depth is None:
        return None
    mask = thing.has_colours(scene.rgb.reshape(-1, 3)).reshape(scene.depth.shape)
    mask &= scene.depth > 0
    floor = matching.floor_near(thing.points[0], scene)
    mask[mask] = scene.points(mask)[:, 2] > floor + shapes.RAISED
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    found, known = [], thing.sighting.points
    for label in range(1, count):
        if _AREA[0] < stats[label, cv2.CC_STAT_AREA] / len(known) < _AREA[1]:
            piece = shapes.solid(pieces == label, scene)
            points = scene.points(piece)
            alike = (
                len(points) >= shapes.MIN_POINTS and abs(_size(points) / _size(known) - 1) < _SIZE
            )
            if alike and not thing.is_look_alike(points):
                found.append(Sighting(thing.name, points, scene.rgb[piece]))
    return found[0] if len(found) == 1 else None


def is_small(thing: Thing) -> bool:
    """Only such a thing tumbles. A patch like a drawer may as well be two drawers' fronts."""
    return _size(thing.points) < _SMALL


def _size(points: Points) -> float:
    """The same however the thing is turned."""
    return float(np.percentile(np.linalg.norm(points - points.mean(axis=0), axis=1), 95))


def left_showing(thing: Thing, scene: Frame) -> Sighting | None:
    """Of a thing that has mostly slid out of sight, as a shut drawer has, the part that has not.

    It is cut from the known surface, which also has what the arm hides just now.
    """
    shift = regions.centre(thing.surface) - regions.centre(thing.sighting.points)
    seen, moved = thing.seen(scene), thing.confidence >= SURE and np.hypot(*shift[:2]) > _MOVED
    if is_small(thing) or not moved or not _GLIMPSED < seen.mean() < _MOSTLY_HIDDEN:
        return None
    way = regions.edge_along(thing.points, shift)
    deepest = np.percentile(thing.points[seen] @ way, _SHOWING) + _TOUCHING / 2
    return Sighting(thing.name, thing.surface[thing.surface @ way < deepest], thing.sighting.pixels)


def new_shape(
    grounder: Grounder, thing: Thing, scene: Frame, *, by_name: bool, opened: bool
) -> Sighting | None:
    """What shows of it now; if it was `opened`, with the known part that the hand hides.

    One that its name no longer singles out is segmented in the box that it has moved through.
    """
    pixels = scene.camera.project(thing.swept)[0]
    pixels = pixels.clip(0, (scene.camera.width - 1, scene.camera.height - 1))
    chosen = {} if by_name else {thing.name: Box(*pixels.min(axis=0), *pixels.max(axis=0))}
    try:
        (found,) = grounder.find([thing.name], scene, chosen)
    except TaskError:
        return None
    known = thing.surface
    hidden = matching.hidden(known, scene)
    touched = KDTree(found.points).query(known[~hidden], distance_upper_bound=_TOUCHING)[0] < np.inf
    if touched.sum() <= _OVERLAP * len(touched):
        return None
    points = np.vstack([found.points, known[hidden]]) if opened else found.points
    return Sighting(thing.name, points, found.pixels)


def spot_for(held: Thing, name: str, scene: Frame) -> Sighting:
    """Where to set a thing down: where it was picked up, or else as near there as is free."""
    spot = shapes.free_spot(held.resting_points, np.zeros(3), scene)
    if spot is None and scene.depth is not None:
        around = scene.depth > 0
        distances = np.linalg.norm(scene.points(around) - held.resting_points.mean(axis=0), axis=1)
        around[around] = distances < _AROUND
        spot = shapes.nearest_free_spot(around, scene) if around.any() else None
    if spot is None:
        raise not_found(name, "the camera sees no free, level spot to set it down on")
    return Sighting(name, spot, None)
