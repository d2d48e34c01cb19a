"""Grids as pictures. A cell is always 16 pixels wide, so a larger grid is a larger picture."""

from functools import cache

import numpy as np

from leap_core.arrays import Rgb
from leap_core.failures import InputError
from leap_planner.visual.worlds import (
    AGENT,
    GOAL,
    HOLE,
    PRINTER,
    TABLE,
    WALLS,
    Grids,
    Task,
    check_size,
)

CELL = 16

# All that a cell can show in each task, including an agent where it must not be.
LOOKS = {
    task: np.array([ground | agent for ground in grounds for agent in (0, AGENT)], np.int16)
    for task, grounds in {
        Task.FROZENLAKE: [0, HOLE, GOAL],
        Task.MAZE: [walls | goal for walls in range(16) for goal in (0, GOAL)],
        Task.MINIBEHAVIOR: [0, TABLE, PRINTER, TABLE | PRINTER],
    }.items()
}


def draw(grids: Grids) -> Rgb:
    """One grid, or a batch of them."""
    return join_patches(_tiles()[grids])


def join_patches(patches: Rgb) -> Rgb:
    *batch, rows, columns = patches.shape[:-1]
    pixels = patches.reshape(*batch, rows, columns, CELL, CELL, 3).swapaxes(-4, -3)
    return pixels.reshape(*batch, rows * CELL, columns * CELL, 3)


def cut_patches(pictures: Rgb) -> Rgb:
    """Each cell's pixels as one vector: ...×H×W×768."""
    if pictures.ndim < 3 or pictures.shape[-1] != 3 or pictures.dtype != np.uint8:
        raise InputError(f"a picture is 8-bit RGB, not {pictures.dtype} of {pictures.shape}")
    *batch, height, width, _ = pictures.shape
    if height % CELL or width % CELL:
        raise InputError(f"a picture of {width}×{height} is not made of {CELL}-pixel cells")
    rows, columns = height // CELL, width // CELL
    check_size(rows, columns)
    pixels = pictures.reshape(*batch, rows, CELL, columns, CELL, 3).swapaxes(-4, -3)
    return pixels.reshape(*batch, rows, columns, -1)


@cache
def _tiles() -> Rgb:
    y, x = np.mgrid[:CELL, :CELL] - (CELL - 1) / 2
    disc, square = np.hypot(x, y), np.maximum(abs(x), abs(y))
    layers = [
        (HOLE, disc < 7, (25, 55, 105)),
        (TABLE, square < 8, (150, 100, 55)),
        (GOAL, square < 6, (40, 170, 80)),
        (AGENT, disc < 5, (225, 55, 45)),
        (PRINTER, (abs(x) < 5) & (abs(y) < 3), (60, 60, 200)),
        *zip(WALLS, (y < -6, x > 6, y > 6, x < -6), [(30, 30, 35)] * 4, strict=True),
    ]
    tiles = np.full((2 * AGENT, CELL, CELL, 3), (228, 240, 248), np.uint8)
    tiles[:, square > 7] = (205, 220, 232)
    for flag, shape, colour in layers:
        tiles[(np.arange(len(tiles)) & flag > 0)[:, None, None] & shape] = colour
    return tiles.reshape(len(tiles), -1)
