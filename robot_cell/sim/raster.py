"""A triangle rasteriser. It needs no GL library, and outruns software GL and `mj_multiRay`."""

import numba
import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Depth, Floats, Rgb

Integers = NDArray[np.int32]
_NEAR = 0.005  # m


@numba.njit(cache=True, fastmath=True)
def place_vertices(vertices: Floats, owners: Integers, to_camera: Floats) -> Floats:
    """Move each vertex by the 3×4 transform of the geom that owns it."""
    placed = np.empty_like(vertices)
    for i in range(len(vertices)):
        m = to_camera[owners[i]]
        x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
        for axis in range(3):
            placed[i, axis] = m[axis, 0] * x + m[axis, 1] * y + m[axis, 2] * z + m[axis, 3]
    return placed


@numba.njit(cache=True, fastmath=True)
def rasterise(
    vertices: Floats, triangles: Integers, width: int, height: int
) -> tuple[Depth, Integers]:
    """The inverse depth and the nearest triangle (or -1) at each pixel.

    Vertices are homogeneous pixels (column·z, row·z, z). Edge functions in that form need no
    clipping for triangles that reach behind the camera.
    """
    nearness = np.zeros((height, width), np.float32)
    nearest = np.full((height, width), -1, np.int32)
    edges = np.empty((3, 3))
    for index in range(len(triangles)):
        top, bottom, in_front = float(height), -1.0, 0
        for i in range(3):
            p, q = triangles[index, (i + 1) % 3], triangles[index, (i + 2) % 3]
            for j in range(3):
                k, n = (j + 1) % 3, (j + 2) % 3
                edges[i, j] = vertices[p, k] * vertices[q, n] - vertices[p, n] * vertices[q, k]
            if vertices[p, 2] > _NEAR:
                row_at = vertices[p, 1] / vertices[p, 2]
                top, bottom, in_front = min(top, row_at), max(bottom, row_at), in_front + 1
        first = triangles[index, 0]
        volume = 0.0
        for j in range(3):
            volume += edges[0, j] * vertices[first, j]
        if in_front == 0 or volume > -1e-12:  # behind the camera, or facing away
            continue
        if in_front < 3:
            top, bottom = np.float64(0), height - 1.0
        slope = (edges[0, 0] + edges[1, 0] + edges[2, 0]) / volume
        for row in range(int(np.ceil(max(top, 0.0))), int(min(bottom + 1, height))):
            left, right, offset = 0.0, width - 1.0, 0.0
            for i in range(3):
                constant = edges[i, 1] * row + edges[i, 2]
                offset += constant / volume
                if edges[i, 0] < 0:
                    left = max(left, -constant / edges[i, 0])
                elif edges[i, 0] > 0:
                    right = min(right, -constant / edges[i, 0])
                elif constant > 0:
                    right = -1.0
            if left <= right:
                for column in range(int(np.ceil(left)), int(right) + 1):
                    value = slope * column + offset
                    if value > nearness[row, column]:
                        nearness[row, column] = value
                        nearest[row, column] = index
    return nearness, nearest


@numba.njit(cache=True, fastmath=True)
def shade(
    nearest: Integers, owners: Integers, normals: Floats, lights: Floats, colours: Floats
) -> Rgb:
    """Flat shading. `lights` (in each geom's own frame) and `colours` have a row for each geom."""
    image = np.empty((*nearest.shape, 3), np.uint8)
    last, red, green, blue = -2, 0, 0, 0
    for row in range(nearest.shape[0]):
        for column in range(nearest.shape[1]):
            index = nearest[row, column]
            if index != last:
                last, red, green, blue = index, 62, 64, 68
                if index >= 0:
                    geom, facing = owners[index], 0.0
                    for axis in range(3):
                        facing += normals[index, axis] * lights[geom, axis]
                    level = 255 * (0.68 + 0.36 * facing)
                    red = min(255, int(level * colours[geom, 0]))
                    green = min(255, int(level * colours[geom, 1]))
                    blue = min(255, int(level * colours[geom, 2]))
            image[row, column, 0], image[row, column, 1], image[row, column, 2] = red, green, blue
    return image


@numba.njit(cache=True, fastmath=True)
def sense_depth(nearness: Depth, noise: Depth, unit: float, minimum: float) -> Depth:
    """What a lidar camera reports: noisy and quantised, with speckle holes and ragged edges."""
    depth = np.zeros_like(nearness)
    for row in range(1, nearness.shape[0]):
        for column in range(1, nearness.shape[1]):
            value, draw = nearness[row, column], noise[row, column]
            left, above = nearness[row, column - 1], nearness[row - 1, column]
            edge = max(abs(value - left), abs(value - above)) > 0.02 * value
            if 0 < value < 1 / minimum and abs(draw) < (0.5 if edge else 2.6):
                depth[row, column] = np.rint((1 + 0.0015 * draw) / (value * unit)) * unit
    return depth
