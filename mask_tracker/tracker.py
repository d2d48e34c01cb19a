"""Follows things by remembering their surface in space, rather than their outline in a picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from leap_core.arrays import Floats, Mask, Points, Pose, Rgb
from leap_core.geometry import Camera, invert, transform
from leap_core.values import ArmState, Frame, Patch, Track
from mask_tracker import matching

POINTS = 256  # kept of each thing
_CELL = 0.004  # m
_GRIP_REACH = 0.07  # m: mean distance from the tool centre point to the surface of what it holds
_HAS_MOVED = 0.08  # share of contradicted points at which a thing is looked for nearby
_SEEN = 0.08  # share of confirmed points
_SEARCH_STEPS = (0.016, 0.008, 0.004, 0.002)  # m
_DIRECTIONS = np.vstack([np.eye(3), -np.eye(3)])


@dataclass(frozen=True, eq=False)
class Sighting:
    """A thing as first seen. A virtual region has no pixels."""

    name: str
    points: Points
    pixels: Rgb | None


class _Thing:
    def __init__(self, sighting: Sighting, stamp: float) -> None:
        self.name = sighting.name
        self.palette = None if sighting.pixels is None else matching.palette_of(sighting.pixels)
        self.pose: Pose = np.eye(4)  # from where it was first seen
        self.in_hand: Pose | None = None
        self.confidence = 1.0
        self.seen_at = stamp
        origin = sighting.points.min(axis=0) - 2 * _CELL
        cells = ((sighting.points - origin) / _CELL).astype(int)
        grid = np.zeros(cells.max(axis=0) + 3, dtype=bool)
        grid[tuple(cells.T)] = True
        self._grid = ndimage.binary_dilation(grid, np.ones((3, 3, 3)))
        self._to_grid = np.column_stack([np.eye(3), -origin]) / _CELL
        # One point a cell, so that a face does not count for more by being turned to the camera.
        spread = np.unique(np.ravel_multi_index(cells.T, grid.shape), return_index=True)[1]
        self._points = sighting.points[
            np.resize(np.random.default_rng(0).permutation(spread), POINTS)
        ]

    @property
    def points(self) -> Points:
        return transform(self.pose, self._points)

    def relocate(self, frame: Frame, hand_motion: Floats) -> None:
        """Leave it where it is unless the frame contradicts that; then climb to the best fit."""
        if self.palette is None or frame.depth is None:
            self.seen_at = frame.stamp
            return
        camera, images = frame.camera, (frame.rgb, frame.depth, self.palette)
        local, intrinsics = transform(camera.from_base, self.points), _intrinsics(camera)

        def evidence(shift: Floats) -> tuple[float, float]:
            return matching.compare(local, camera.from_base[:3, :3] @ shift, intrinsics, *images)

        def fit(shift: Floats) -> float:
            confirmed, contradicted = evidence(shift)
            return confirmed - contradicted - 2 * float(np.sqrt(shift @ shift))

        shift = np.zeros(3)
        if evidence(shift)[1] > _HAS_MOVED:
            shift = max(shift, hand_motion, key=fit)
            for step in np.repeat(_SEARCH_STEPS, 2):
                shift = max(shift, *(shift + step * _DIRECTIONS), key=fit)
            self.pose[:3, 3] += shift
        confirmed, contradicted = evidence(shift)
        self.confidence = (confirmed + 0.05) / (confirmed + contradicted + 0.05)
        if confirmed > _SEEN:
            self.seen_at = frame.stamp

    def patch(self, frame: Frame) -> Patch:
        pixels, depths = frame.camera.project(self.points)
        pixels = pixels[depths > 0.02]
        size = frame.camera.width, frame.camera.height
        if len(pixels) < 3:
            return Patch()
        margin = 0.015 * frame.camera.fx / max(float(np.median(depths)), 0.1)
        left, top = np.clip(pixels.min(axis=0) - margin, 0, size).astype(int)
        right, bottom = np.clip(pixels.max(axis=0) + margin, 0, size).astype(int)
        if left == right or top == bottom:
            return Patch()
        window = slice(top, bottom), slice(left, right)
        if frame.depth is None or self.palette is None:
            mask = _silhouette(pixels - (left, top), frame.rgb[window].shape[:2])
        else:
            to_grid = self._to_grid @ invert(self.pose) @ frame.camera.pose
            intrinsics = _intrinsics(frame.camera) - (0, 0, left, top)
            mask = matching.occupied(frame.depth[window].copy(), intrinsics, to_grid, self._grid)
            # Depth has holes, and they are commonest along a thing's edges.
            mask |= (frame.depth[window] == 0) & _grow(mask)
        if self.palette is not None:
            matching.keep_palette(mask, frame.rgb[window].copy(), self.palette)
        return Patch(int(left), int(top), mask)


class Tracker:
    """Tracks one task's things. What the gripper holds moves with the gripper."""

    def __init__(self, sightings: Sequence[Sighting], arm: ArmState) -> None:
        self._things = [_Thing(sighting, arm.stamp) for sighting in sightings]
        self._hand = arm.tool[:3, 3]

    def update(self, scene: Frame, arm: ArmState) -> None:
        hand = arm.tool[:3, 3]
        self._follow_grip(arm)
        for thing in self._things:
            if thing.in_hand is None:
                thing.relocate(scene, hand - self._hand)
            else:
                thing.pose = arm.tool @ thing.in_hand
                thing.confidence, thing.seen_at = 1.0, scene.stamp
        self._hand = hand

    def tracks(self, stamp: float, pictures: tuple[Frame, Frame] | None = None) -> list[Track]:
        """Where things are; with the scene and wrist frames, also their masks in each."""
        return [
            Track(
                thing.name,
                thing.points,
                thing.confidence,
                stamp - thing.seen_at,
                *map(thing.patch, pictures or ()),
            )
            for thing in self._things
        ]

    def _follow_grip(self, arm: ArmState) -> None:
        for thing in self._things:
            if not arm.holding:
                thing.in_hand = None
        if arm.holding and all(thing.in_hand is None for thing in self._things):
            reach = {
                thing: np.linalg.norm(thing.points - arm.tool[:3, 3], axis=1).mean()
                for thing in self._things
                if thing.palette is not None
            }
            nearest = min(reach, key=lambda thing: reach[thing], default=None)
            if nearest is not None and reach[nearest] < _GRIP_REACH:
                nearest.in_hand = invert(arm.tool) @ nearest.pose


def _intrinsics(camera: Camera) -> Floats:
    return np.array([camera.fx, camera.fy, camera.cx, camera.cy])


def _silhouette(pixels: Floats, shape: tuple[int, ...]) -> Mask:
    canvas = np.zeros(shape, np.uint8)
    cv2.fillConvexPoly(canvas, cv2.convexHull(pixels.round().astype(np.int32)), (1,))
    return _grow(canvas.astype(bool))


def _grow(mask: Mask) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)


def warm_up() -> None:
    """Compile the matching now, so that the first frame of a task does not wait for it."""
    camera = Camera(8, 8, 8.0, 8.0, 3.5, 3.5, np.eye(4))
    frame = Frame(0.0, camera, np.zeros((8, 8, 3), np.uint8), np.full((8, 8), 0.1, np.float32))
    thing = _Thing(Sighting("", frame.points(np.ones((8, 8), bool)), frame.rgb[0]), 0.0)
    thing.relocate(frame, np.zeros(3))
    thing.patch(frame)
