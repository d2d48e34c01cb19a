"""The ChArUco board: how it is printed and how it is found.

Positions on it are counted in squares, because printers scale pages. The fit measures the square.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leap_core.arrays import Floats, Points, Pose
from leap_core.failures import InputError
from leap_core.files import atomic_path
from leap_core.geometry import Camera, pose_from_vector
from leap_core.values import Frame

SQUARES = (7, 5)
SQUARE = 0.052  # m, printed at full size
PAPER = (0.420, 0.297)  # m: A3
MIN_CORNERS = 8  # of 24; more than any one row has
_PIXELS_PER_METRE = 4000
_ZOOM = 2  # a marker's cells are about two pixels high in the scene camera
_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
_BOARD = cv2.aruco.CharucoBoard(SQUARES, 1.0, 0.75, _DICTIONARY)
_CORNERS = np.asarray(_BOARD.getChessboardCorners(), dtype=float)


@dataclass(frozen=True, eq=False)
class View:
    """The board's inner corners in one picture."""

    camera: Camera  # at the origin
    ids: NDArray[np.int32]
    pixels: Floats
    depths: Floats  # m; 0 where the camera measured none

    def corners(self, square: float) -> Points:
        """Where they are on the board."""
        return np.asarray(_CORNERS[self.ids] * square)

    def locate(self, square: float) -> Pose:
        """The board's pose in the camera's frame."""
        columns, rows = self.pixels.T
        rays = self.camera.unproject(columns, rows, np.ones(len(self.ids)))[:, :2].copy()
        problem = self.corners(square), rays, np.eye(3), np.zeros(5)
        _, turn, shift = cv2.solvePnP(*problem, flags=cv2.SOLVEPNP_SQPNP)
        turn, shift = cv2.solvePnPRefineLM(*problem, turn, shift)
        return pose_from_vector(np.append(shift, turn))


def page() -> NDArray[np.uint8]:
    """The whole sheet, with its white margin."""
    width, height = (round(side * _PIXELS_PER_METRE) for side in PAPER)
    across, down = (round(count * SQUARE * _PIXELS_PER_METRE) for count in SQUARES)
    sheet = np.full((height, width), 255, np.uint8)
    top, left = (height - down) // 2, (width - across) // 2
    sheet[top : top + down, left : left + across] = _BOARD.generateImage((across, down))
    return sheet


def save_board(path: Path) -> None:
    if path.suffix.lower() != ".pdf":
        raise InputError(f"the board is written as a PDF, so {path} must end in .pdf")
    with atomic_path(path) as scratch:
        Image.fromarray(page() > 0).save(scratch, "PDF", resolution=_PIXELS_PER_METRE * 0.0254)


def find_board(frame: Frame) -> View | None:
    grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
    zoomed = cv2.resize(grey, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_CUBIC)
    corners, ids, _, _ = cv2.aruco.CharucoDetector(_BOARD).detectBoard(zoomed)
    if ids is None or len(ids) < MIN_CORNERS:
        return None
    pixels = (np.asarray(corners, dtype=float).reshape(-1, 2) + 0.5) / _ZOOM - 0.5
    depths = np.zeros(len(pixels))
    if frame.depth is not None:
        columns, rows = np.rint(pixels).astype(int).T
        depths[:] = frame.depth[rows, columns]
    camera = replace(frame.camera, pose=np.eye(4))
    return View(camera, np.asarray(ids, dtype=np.int32).ravel(), pixels, depths)
