"""The rules of FrozenLake, Maze and MiniBehavior, on batches of grids.

A grid says what is in each cell. It serves drawing, parsing and scoring; the model never sees one.
"""

from enum import Enum, IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Mask
from leap_core.failures import InputError

Grids = NDArray[np.int16]  # ...×H×W, sums of the flags below
Cell = tuple[int, int]  # row, column

WALLS = (1, 2, 4, 8)  # on a cell's four sides, in the order of STEPS
# PRINTER with AGENT is a carried printer, and with TABLE a delivered one.
HOLE, TABLE, GOAL, PRINTER, AGENT = 16, 32, 64, 128, 256
STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))
MAX_SIDE = 16


class Task(str, Enum):
    FROZENLAKE = "frozenlake"
    MAZE = "maze"
    MINIBEHAVIOR = "minibehavior"


class Action(IntEnum):
    UP = 0
    RIGHT = 1
    DOWN = 2
    LEFT = 3
    PICK = 4
    DROP = 5


def check_size(rows: int, columns: int) -> None:
    if not (2 <= rows <= MAX_SIDE and 2 <= columns <= MAX_SIDE):
        raise InputError(f"a grid has 2 to {MAX_SIDE} cells a side, not {rows}×{columns}")


def put(grid: Grids, cell: Cell, flag: int, name: str) -> None:
    """Add the thing called `name` to a cell that holds nothing else."""
    if not all(0 <= index < side for index, side in zip(cell, grid.shape, strict=True)):
        raise InputError(f"the {name} at {cell} is outside the grid")
    if grid[cell] >= HOLE:
        raise InputError(f"the {name} at {cell} is in a cell that is already taken")
    grid[cell] |= flag


def lake(holes: Mask, start: Cell, goal: Cell) -> Grids:
    check_size(*holes.shape)
    grid = np.where(holes, HOLE, 0).astype(np.int16)
    put(grid, start, AGENT, "start")
    put(grid, goal, GOAL, "goal")
    return grid


def has(grids: Grids, flags: int) -> Mask:
    """The cells that hold all of `flags`."""
    found: Mask = grids & flags == flags
    return found


def anywhere(cells: Mask) -> Mask:
    return np.asarray(cells.any(axis=(-2, -1)))


def neighbour(values: NDArray[Any], direction: int, outside: int = 0) -> NDArray[Any]:
    """For each cell, the value one step away."""
    source = {-1: slice(None, -1), 0: slice(None), 1: slice(1, None)}
    row, column = STEPS[direction]
    shifted = np.full_like(values, outside)
    shifted[..., source[-row], source[-column]] = values[..., source[row], source[column]]
    return shifted


def beside(cells: Mask) -> Mask:
    return np.asarray(np.any([neighbour(cells, direction) for direction in range(4)], axis=0))


def finished(grids: Grids) -> Mask:
    return anywhere(has(grids, AGENT | GOAL) | has(grids, TABLE | PRINTER))


def successors(grids: Grids) -> tuple[Grids, Mask]:
    """What each action makes of N grids (N×6×H×W), and whether it is legal (N×6)."""
    agent = has(grids, AGENT)
    load = (grids & (AGENT | PRINTER)) * agent
    free = grids & (HOLE | TABLE | PRINTER) == 0
    results, legal = [], []
    for direction, wall in enumerate(WALLS):
        arrived = neighbour(load * ~has(grids, wall), (direction + 2) % 4) * free
        results.append(grids - load + arrived)
        legal.append(anywhere(arrived > 0))
    carrying = anywhere(has(load, PRINTER))
    within_reach = grids * beside(agent)
    for thing, possible in ((PRINTER, ~carrying), (TABLE, carrying)):
        other = within_reach == thing
        results.append(np.where(agent | other, grids ^ PRINTER, grids))
        legal.append(possible & anywhere(other))
    return np.stack(results, axis=1), np.stack(legal, axis=1)
