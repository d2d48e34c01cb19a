"""The scene without masks: whatever stands on the table, parted where it does not touch."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from leap_core.arrays import Floats, Mask
from leap_core.geometry import Camera
from leap_core.values import ArmState, Frame
from robot_cell.kinematics import DEFAULT_TOOL, link_frames
from vla_executor.network import POINTS

MOST_BLOBS = 8
LOOKS = 8  # numbers that describe a blob, wherever it stands
_STRIDE = 2  # pixels, as in the recorded depth
_LOW, _HIGH = np.c_[[0.22, -0.6, 0.008]], np.c_[[0.85, 0.6, 0.29]]  # m; the plate is 0.012 high
_CELL = 0.006  # m
_FEWEST = 30  # points of a blob
_SEEN_PAST = 0.01  # m
_DIRECTIONS = np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)])
_LINK_RADIUS, _HAND_RADIUS, _LOAD_RADIUS = 0.09, 0.135, 0.075  # m
_HAND = np.c_[[0.0, 0.02, -0.17]]  # in the tool's frame, with the wrist camera
_FINGERS, _FINGERS_HALF = np.c_[[0.0, 0.0, -0.04]], np.c_[[0.08, 0.025, 0.065]]


class Blobs(NamedTuple):
    """The largest first. Where there are fewer than `MOST_BLOBS`, the rest is zero."""

    clouds: NDArray[np.float32]  # K×N×3
    looks: NDArray[np.float32]  # K×LOOKS; the first number is 1


class SceneMemory:
    """One episode's. A pixel that the robot hides keeps what it last showed."""

    def __init__(self, camera: Camera) -> None:
        grid = np.mgrid[: camera.height : _STRIDE, : camera.width : _STRIDE].reshape(2, -1)
        # In this order a blob's first points are an even sample of it, and the same in each frame.
        rows, columns = np.random.default_rng(0).permutation(grid, axis=1)
        self._pixels, self._eye = rows * camera.width + columns, camera.pose[:3, 3:]
        self._rays = camera.unproject(columns, rows, np.ones(len(rows))).T.copy() - self._eye
        self._depth = np.zeros(len(rows), np.float32)  # zero: nothing stands there
        self._rgb = np.zeros((len(rows), 3), np.uint8)

    def update(self, scene: Frame, arm: ArmState) -> Blobs:
        assert scene.depth is not None
        depth = scene.depth.take(self._pixels)
        raised = np.flatnonzero((depth > 0) & (self._eye[2] + depth * self._rays[2] > _LOW[2]))
        points = self._points(raised, depth)
        near = ((points > _LOW) & (points < _HIGH)).all(axis=0)
        standing = raised[near][~_robot(points.compress(near, axis=1), arm)]
        self._depth[depth > self._depth + _SEEN_PAST] = 0
        self._depth[standing] = depth[standing]
        self._rgb[standing] = scene.rgb.reshape(-1, 3).take(self._pixels[standing], axis=0)
        known = np.flatnonzero(self._depth > 0)
        return _part(self._points(known, self._depth), self._rgb.take(known, axis=0))

    def _points(self, pixels: NDArray[np.intp], depth: NDArray[np.float32]) -> Floats:
        """3×N, which is several times faster to work on than N×3."""
        return np.asarray(self._eye + self._rays.take(pixels, axis=1) * depth[pixels])


def _robot(points: Floats, arm: ArmState) -> Mask:
    """By its joints alone, with what it holds."""
    frames = link_frames(arm.joints, DEFAULT_TOOL)
    origins = frames[:, :3, 3]
    upper_arm = np.linspace(origins[1], origins[2], 6) + 0.138 * frames[2, :3, 2]
    links = np.vstack([upper_arm, np.linspace(origins[2], origins[3], 6), origins[4:6]])
    links = links[links[:, 2] < _HIGH[2] + _LINK_RADIUS]
    own = arm.tool[:3, :3].T @ (points - arm.tool[:3, 3:])
    return np.asarray(
        (cdist(links, points.T) < _LINK_RADIUS).any(axis=0)
        | (np.linalg.norm(own - _HAND, axis=0) < _HAND_RADIUS)
        | (np.abs(own - _FINGERS) < _FINGERS_HALF).all(axis=0)
        | (np.linalg.norm(own, axis=0) < _LOAD_RADIUS * arm.holding)
    )


def _part(points: Floats, rgb: NDArray[np.uint8]) -> Blobs:
    """Seen from above. What lies within another's outline is part of it."""
    rows, columns = ((points - _LOW)[:2] / _CELL).astype(int)
    plan = np.zeros(((_HIGH - _LOW)[:2, 0] / _CELL).astype(int) + 1, np.uint8)
    plan[rows, columns] = 1
    grown = cv2.dilate(plan, np.ones((3, 3), np.uint8))
    outlines, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    numbered = np.zeros(plan.shape, np.int32)
    for number in range(len(outlines)):
        cv2.drawContours(numbered, outlines, number, (number,), cv2.FILLED)
    labels = numbered[rows, columns]
    counts = np.bincount(labels)
    blobs = Blobs(np.zeros((MOST_BLOBS, POINTS, 3), "f4"), np.zeros((MOST_BLOBS, LOOKS), "f4"))
    for index, label in enumerate(np.argsort(-counts)[: min(MOST_BLOBS, sum(counts >= _FEWEST))]):
        members = np.flatnonzero(labels == label)
        own = points.take(members, axis=1)
        # With its outermost points, or a sample of the cabinet would miss the drawer's handle.
        sample = np.append((_DIRECTIONS @ own).argmax(axis=1), np.arange(POINTS))[:POINTS]
        blobs.clouds[index] = own.take(sample, axis=1, mode="wrap").T
        sides = sorted(cv2.minAreaRect(blobs.clouds[index, :, :2].copy())[1])
        sizes = np.log(np.array([*sides, own[2].max(), own[2].mean()]) / 0.05 + 0.01)
        blobs.looks[index] = [1, *4 * sizes, *rgb[members[:POINTS]].mean(axis=0) / 255 - 0.5]
    return blobs
