"""Compares a thing's remembered surface and colours with a frame. Compiled: it runs per frame."""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from leap_core.arrays import Depth, Floats, Mask, Points, Rgb

Palette = NDArray[np.bool_]
_DEPTH_TOLERANCE = 0.008  # m
_CHROMA_BINS, _BRIGHTNESS_BINS = 24, 10


@numba.njit(cache=True, inline="always")
def _colour_bin(pixel: Rgb) -> tuple[int, int, int]:
    """Chromaticity finely and brightness coarsely: shading changes as a thing turns."""
    red, green, blue = pixel[0] + 8.0, pixel[1] + 8.0, pixel[2] + 8.0
    total = red + green + blue
    level = int(np.sqrt(total / 790) * _BRIGHTNESS_BINS)
    return int(red / total * _CHROMA_BINS), int(green / total * _CHROMA_BINS), level


@numba.njit(cache=True)
def _histogram(pixels: Rgb) -> Floats:
    counts = np.zeros((_CHROMA_BINS, _CHROMA_BINS, _BRIGHTNESS_BINS))
    for pixel in pixels:
        counts[_colour_bin(pixel)] += 1
    return counts


def palette_of(pixels: Rgb) -> Palette:
    """Which colours count as this thing's, from N×3 of its pixels."""
    common = _histogram(np.ascontiguousarray(pixels)) > 0.01 * len(pixels)
    return np.asarray(ndimage.binary_dilation(common, np.ones((3, 3, 3))))


@numba.njit(cache=True)
def keep_palette(mask: Mask, rgb: Rgb, palette: Palette) -> None:
    """Clear the pixels of `mask` that have another colour."""
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            mask[row, column] = mask[row, column] and palette[_colour_bin(rgb[row, column])]


@numba.njit(cache=True, fastmath=True)
def compare(
    points: Points, shift: Floats, intrinsics: Floats, rgb: Rgb, depth: Depth, palette: Palette
) -> tuple[float, float]:
    """The shares of points (in the camera's frame) that the frame confirms and contradicts.

    A hidden point does neither, which is what lets a track survive occlusion.
    """
    confirmed = contradicted = 0.0
    for point in points:
        z = max(point[2] + shift[2], 1e-3)
        column = int((point[0] + shift[0]) / z * intrinsics[0] + intrinsics[2] + 0.5)
        row = int((point[1] + shift[1]) / z * intrinsics[1] + intrinsics[3] + 0.5)
        if 0 <= row < depth.shape[0] and 0 <= column < depth.shape[1] and depth[row, column] > 0:
            error = (depth[row, column] - z) / _DEPTH_TOLERANCE
            if error > 1:
                contradicted += 1
            elif error > -1 and palette[_colour_bin(rgb[row, column])]:
                confirmed += 1 - 0.5 * error**2
            elif error > -1:
                contradicted += 0.5
    return confirmed / len(points), contradicted / len(points)


@numba.njit(cache=True, fastmath=True)
def occupied(depth: Depth, intrinsics: Floats, to_grid: Floats, grid: Mask) -> Mask:
    """The pixels that see a filled cell of `grid`; `to_grid` takes camera points to its indices."""
    mask = np.zeros(depth.shape, np.bool_)
    cell = np.empty(3, np.int64)
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = depth[row, column]
            x = (column - intrinsics[2]) / intrinsics[0] * z
            y = (row - intrinsics[3]) / intrinsics[1] * z
            inside = z > 0
            for axis in range(3):
                m = to_grid[axis]
                cell[axis] = np.floor(m[0] * x + m[1] * y + m[2] * z + m[3])
                inside = inside and 0 <= cell[axis] < grid.shape[axis]
            mask[row, column] = inside and grid[cell[0], cell[1], cell[2]]
    return mask
