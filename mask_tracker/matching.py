"""Compares a thing's remembered surface and colours with a frame. Compiled: it runs per frame."""

from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from leap_core.arrays import Depth, Floats, Mask, Points, Rgb
from leap_core.geometry import Camera, transform
from leap_core.values import Frame

Palette = NDArray[np.bool_]
_DEPTH_TOLERANCE = 0.008  # m
_CHROMA_BINS, _BRIGHTNESS_BINS = 24, 10
_MOST = 0.85  # of a thing's pixels
_SPARSE = 16  # px
_AROUND = 0.3  # m


@numba.njit(cache=True, inline="always")
def colour_bin(pixel: Rgb) -> tuple[int, int, int]:
    """Chromaticity finely and brightness coarsely: shading changes as a thing turns."""
    red, green, blue = pixel[0] + 8.0, pixel[1] + 8.0, pixel[2] + 8.0
    total = red + green + blue
    level = int(np.sqrt(total / 790) * _BRIGHTNESS_BINS)
    return int(red / total * _CHROMA_BINS), int(green / total * _CHROMA_BINS), level


@numba.njit(cache=True)
def _histogram(pixels: Rgb) -> Floats:
    counts = np.zeros((_CHROMA_BINS, _CHROMA_BINS, _BRIGHTNESS_BINS))
    for pixel in pixels:
        counts[colour_bin(pixel)] += 1
    return counts


def palette_of(pixels: Rgb) -> Palette:
    """Which colours count as this thing's, from N×3 of its pixels."""
    common = _histogram(np.ascontiguousarray(pixels)) > 0.01 * len(pixels)
    return _widen(common) | main_colours(pixels)


def main_colours(pixels: Rgb) -> Palette:
    """The fewest colours that make up most of the pixels."""
    counts = _histogram(np.ascontiguousarray(pixels))
    ranked = np.sort(counts, axis=None)[::-1]
    rarest = ranked[np.searchsorted(ranked.cumsum(), _MOST * len(pixels))]
    return _widen(counts >= max(rarest, 1))


def _widen(colours: Palette) -> Palette:
    return np.asarray(ndimage.binary_dilation(colours, np.ones((3, 3, 3))))


@numba.njit(cache=True)
def among(pixels: Rgb, palette: Palette) -> Mask:
    """Which of N×3 pixels have one of these colours."""
    found = np.empty(len(pixels), np.bool_)
    for index, pixel in enumerate(pixels):
        found[index] = palette[colour_bin(pixel)]
    return found


def comparer(
    points: Points, frame: Frame, palette: Palette
) -> Callable[[Floats], tuple[float, float]]:
    """For a shift of the points, the shares of them that the frame confirms and contradicts."""
    to_camera, intrinsics = frame.camera.from_base, intrinsics_of(frame.camera)
    local, depth = transform(to_camera, points), _depth_of(frame)
    return lambda shift: _compare(
        local, to_camera[:3, :3] @ shift, intrinsics, frame.rgb, depth, palette
    )


def confirmed(points: Points, frame: Frame, palette: Palette) -> Mask:
    """Which points the frame shows, at their depth and in one of these colours."""
    pixels, depths = frame.camera.project(points)
    size = frame.camera.width, frame.camera.height
    columns, rows = np.rint(pixels.clip(0, np.subtract(size, 1))).astype(int).T
    there = np.abs(_depth_of(frame)[rows, columns] - depths) < _DEPTH_TOLERANCE
    inside = ((pixels >= 0) & (pixels < size)).all(axis=1)
    return np.asarray(inside & there & among(frame.rgb[rows, columns], palette))


def hidden(points: Points, frame: Frame) -> Mask:
    """Which points are behind something, or out of the picture."""
    pixels, depths = frame.camera.project(points)
    nearest = ndimage.map_coordinates(_depth_of(frame), pixels.T[::-1], order=0, cval=-1)
    return np.asarray((nearest != 0) & (nearest < depths - 2 * _DEPTH_TOLERANCE))


def floor_near(position: Floats, frame: Frame) -> float:
    """The lowest level that is plentiful around a place: the table, or what stands for it."""
    depth = _depth_of(frame)[::_SPARSE, ::_SPARSE]
    rows, columns = np.nonzero(depth > 0)
    points = frame.camera.unproject(_SPARSE * columns, _SPARSE * rows, depth[rows, columns])
    heights = points[np.linalg.norm(points[:, :2] - position[:2], axis=1) < _AROUND, 2]
    return float(np.percentile(heights, 10)) if len(heights) else -np.inf


def _depth_of(frame: Frame) -> Depth:
    return np.zeros(frame.rgb.shape[:2], np.float32) if frame.depth is None else frame.depth


@numba.njit(cache=True, fastmath=True)
def _compare(
    points: Points, shift: Floats, intrinsics: Floats, rgb: Rgb, depth: Depth, palette: Palette
) -> tuple[float, float]:
    """A hidden point is neither confirmed nor contradicted, so a track survives occlusion."""
    confirmed = contradicted = 0.0
    for point in points:
        z = max(point[2] + shift[2], 1e-3)
        column = int((point[0] + shift[0]) / z * intrinsics[0] + intrinsics[2] + 0.5)
        row = int((point[1] + shift[1]) / z * intrinsics[1] + intrinsics[3] + 0.5)
        if 0 <= row < depth.shape[0] and 0 <= column < depth.shape[1] and depth[row, column] > 0:
            error = (depth[row, column] - z) / _DEPTH_TOLERANCE
            if error > 1:
                contradicted += 1
            elif error > -1 and palette[colour_bin(rgb[row, column])]:
                confirmed += 1 - 0.5 * error**2
            elif error > -1:
                contradicted += 0.5
    return confirmed / len(points), contradicted / len(points)


def intrinsics_of(camera: Camera) -> Floats:
    return np.array([camera.fx, camera.fy, camera.cx, camera.cy])
