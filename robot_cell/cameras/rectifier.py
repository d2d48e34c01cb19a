"""Turns the SDK's aligned pictures into those of the pinhole camera that the loop assumes."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Depth, Pose, Rgb
from leap_core.geometry import Camera


class Rectifier:
    """`distortion` is Brown-Conrady's k1, k2, p1, p2, k3."""

    def __init__(self, camera: Camera, distortion: list[float], colour_in_depth: Pose) -> None:
        self.camera = camera
        matrix = camera.matrix
        size = camera.width, camera.height
        self._columns, self._rows = cv2.initUndistortRectifyMap(
            matrix, np.array(distortion), np.eye(3), matrix, size, cv2.CV_32FC1
        )
        # The SDK's alignment moves each reading to its colour pixel, but leaves it measured along
        # the depth sensor's axis. That is linear in the colour camera's depth along each ray.
        rows, columns = np.indices((camera.height, camera.width))
        rays = camera.unproject(columns, rows, np.ones(rows.shape))
        self._slope = (rays @ colour_in_depth[2, :3]).astype(np.float32)
        self._offset = float(colour_in_depth[2, 3])

    def colour(self, rgb: Rgb) -> Rgb:
        straight = cv2.remap(
            rgb, self._columns, self._rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(straight, dtype=np.uint8)

    def depth(self, raw: NDArray[Any], unit: float) -> Depth:
        """Still in whole sensor units, so that a data set can store it without loss."""
        # Blending would invent surfaces between an edge and its background.
        straight = cv2.remap(raw, self._columns, self._rows, cv2.INTER_NEAREST)
        units = np.rint((straight - np.float32(self._offset / unit)) / self._slope)
        return np.where(straight > 0, units * np.float32(unit), np.float32(0))
