"""Draws a thing's mask in any camera, from the room that it takes up and from its colours."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Depth, Floats, Mask, Points, Pose, Rgb
from leap_core.geometry import Camera, invert, transform
from leap_core.values import Frame, Patch
from mask_tracker.matching import Palette, colour_bin, intrinsics_of

Zones = NDArray[np.uint8]
_OUTSIDE, _MARGIN, _INSIDE = 0, 1, 2
_DEPTH_NOISE = 0.002  # m
SLACK = 0.012  # m by which pose and calibration may be out
_NEAR = 0.02  # m from the lens
_LEVELS = 32  # of each colour channel


@dataclass(frozen=True, eq=False)
class Prism:
    """The upright convex prism around some points. It takes in the side that no camera saw."""

    corners: Points
    planes: Floats  # N×4: outward normals and offsets; the first is the floor

    @classmethod
    def around(cls, points: Points) -> "Prism":
        hull = cv2.convexHull((1e3 * points[:, :2]).astype(np.float32))
        footprint = cv2.approxPolyDP(hull, 0.7, closed=True)[:, 0] / 1e3
        if len(footprint) < 3:  # a face seen edge on from above
            middle, (width, length), angle = cv2.minAreaRect(hull)
            footprint = cv2.boxPoints((middle, (width + 2, length + 2), angle)) / 1e3
        low, high = np.percentile(points[:, 2], (1, 99))
        edges = np.roll(footprint, -1, axis=0) - footprint
        normals = edges[:, ::-1] * (1, -1) / np.linalg.norm(edges, axis=1, keepdims=True)
        normals *= np.sign(((footprint - footprint.mean(axis=0)) * normals).sum())
        offsets = -(normals * footprint).sum(axis=1)
        walls = np.column_stack([normals, np.zeros(len(normals)), offsets])
        corners = np.array([(x, y, z) for x, y in footprint for z in (low, high)], dtype=float)
        return cls(corners, np.vstack([(0, 0, -1, low), (0, 0, 1, -high), walls]))

    def including(self, points: Points) -> "Prism":
        # As many corners as points, or the corners would pass for stray points.
        return Prism.around(np.vstack([np.resize(self.corners, (100 + len(points), 3)), points]))

    def moved(self, pose: Pose) -> "Prism":
        return Prism(transform(pose, self.corners), self.planes @ invert(pose))

    def distances(self, points: Points) -> Floats:
        """Beyond the farthest face; negative inside."""
        return np.asarray((points @ self.planes[:, :3].T + self.planes[:, 3]).max(axis=1))


def draw(prism: Prism, palette: Palette | None, frame: Frame) -> Patch:
    """Without a palette, the bare silhouette: a virtual region is drawn over whatever is there."""
    camera = frame.camera
    local = prism.moved(camera.from_base)
    pixels, distance = _project(local.corners, camera)
    if len(pixels) < 3:
        return Patch()
    slack = max(2, round(SLACK * camera.fx / distance))
    size = camera.width, camera.height
    left, top = np.clip(pixels.min(axis=0) - 2 * slack, 0, size).astype(int)
    right, bottom = np.clip(pixels.max(axis=0) + 2 * slack, 0, size).astype(int)
    if left == right or top == bottom:
        return Patch()
    window = slice(top, bottom), slice(left, right)
    zones = np.zeros((bottom - top, right - left), np.uint8)
    hull = cv2.convexHull((pixels - (left, top)).round().astype(np.int32))
    cv2.polylines(zones, [hull], True, (_MARGIN,), 2 * slack)
    cv2.fillConvexPoly(zones, hull, (_INSIDE,))
    if palette is None:
        return Patch(int(left), int(top), zones == _INSIDE)
    if frame.depth is not None:
        intrinsics = intrinsics_of(camera) - (0, 0, left, top)
        _zone_by_depth(zones, frame.depth[window].copy(), intrinsics, local.planes)
    mask = _vote(zones, frame.rgb[window].copy(), palette, frame.depth is not None)
    return Patch(int(left), int(top), mask)


def _project(corners: Points, camera: Camera) -> tuple[Floats, float]:
    """The pixels of the corners, cut off at the lens, and their typical distance."""
    ahead = corners[:, 2] > _NEAR
    front, behind = corners[ahead, None], corners[None, ~ahead]
    share = (front[..., 2:] - _NEAR) / (front[..., 2:] - behind[..., 2:])
    seen = np.vstack([front[:, 0], (front + share * (behind - front)).reshape(-1, 3)])
    pixels = seen[:, :2] / seen[:, 2:] * (camera.fx, camera.fy) + (camera.cx, camera.cy)
    return pixels, max(float(corners[:, 2].mean()), 0.1)


@numba.njit(cache=True, fastmath=True)
def _zone_by_depth(zones: Zones, depth: Depth, intrinsics: Floats, planes: Floats) -> None:
    """Demote the pixels that see something before or behind the prism. Holes keep their zone."""
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = depth[row, column]
            if z == 0 or zones[row, column] == _OUTSIDE:
                continue
            x = (column - intrinsics[2]) / intrinsics[0] * z
            y = (row - intrinsics[3]) / intrinsics[1] * z
            beyond = -1.0
            for index, plane in enumerate(planes):
                gap = plane[0] * x + plane[1] * y + plane[2] * z + plane[3]
                # No allowance at the floor, where the table begins.
                beyond = max(beyond, gap + (index == 0) * _DEPTH_NOISE)
            zones[row, column] = int(beyond < SLACK) + int(beyond < _DEPTH_NOISE)


@numba.njit(cache=True)
def _vote(zones: Zones, rgb: Rgb, palette: Palette, has_depth: bool) -> Mask:
    """Geometry says roughly where the thing is; this frame's own colours say where it ends.

    A colour counts inside the prism unless it is commoner around it, and in the margin only if it
    hardly occurs around it.
    """
    step = 256 // _LEVELS
    colours = np.empty(zones.shape, np.int32)
    counts = np.zeros((_LEVELS**3, 3), np.int32)
    totals = np.ones(3)
    example = np.empty(3, np.uint8)
    for row in range(zones.shape[0]):
        for column in range(zones.shape[1]):
            red, green, blue = rgb[row, column, 0], rgb[row, column, 1], rgb[row, column, 2]
            colour = (red // step * _LEVELS + green // step) * _LEVELS + blue // step
            colours[row, column] = colour
            counts[colour, zones[row, column]] += 1
    accepted = np.zeros((_LEVELS**3, 3), np.bool_)
    for zone in range(3):
        totals[zone] += counts[:, zone].sum()
    for colour in range(_LEVELS**3):
        around, margin, inside = counts[colour, 0], counts[colour, 1], counts[colour, 2]
        if margin + inside == 0:
            continue
        example[0] = colour // _LEVELS**2 * step + step // 2
        example[1] = colour // _LEVELS % _LEVELS * step + step // 2
        example[2] = colour % _LEVELS * step + step // 2
        if palette[colour_bin(example)]:
            typical = inside / totals[_INSIDE] > 0.5 * around / totals[_OUTSIDE]
            accepted[colour, _INSIDE] = has_depth or typical
            accepted[colour, _MARGIN] = around <= 0.1 * (margin + inside)
    mask = np.empty(zones.shape, np.bool_)
    for row in range(zones.shape[0]):
        for column in range(zones.shape[1]):
            mask[row, column] = accepted[colours[row, column], zones[row, column]]
    return mask
