"""Generated layouts, and the split between training and test."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from leap_core.failures import InputError
from leap_planner.visual.worlds import (
    AGENT,
    GOAL,
    HOLE,
    PRINTER,
    STEPS,
    TABLE,
    WALLS,
    Grids,
    Task,
)
from leap_training.visual.progress import UNREACHABLE, steps_left

# MiniBehavior's are the paper's 7 and 8, less the outer wall that we do not draw.
TRAINED_SIDES = {Task.FROZENLAKE: (3, 4, 5, 6), Task.MAZE: (3, 4, 5, 6), Task.MINIBEHAVIOR: (5, 6)}
TEST_LAYOUTS = 250  # of each side
FIRST_TRAINING_SEED = 1_000_000


def scenery(grid: Grids) -> tuple[tuple[int, ...], bytes]:
    """What makes two layouts the same one, wherever the agent starts."""
    return grid.shape, (grid & ~AGENT).tobytes()


def held_out_layouts(task: Task, side: int) -> Grids:
    """The generated test set: always the same, all different, and never trained on."""
    if task is Task.MINIBEHAVIOR and side < 4:
        raise InputError("a minibehavior room has at least 4 cells a side")
    layouts = _generate(task, side, 4 * TEST_LAYOUTS, np.random.default_rng(side))
    _, first = np.unique(layouts, axis=0, return_index=True)
    return layouts[np.sort(first)[:TEST_LAYOUTS]]


def training_layouts(
    task: Task, side: int, count: int, seed: int, excluded: Iterable[Grids] = ()
) -> Grids:
    """None has the scenery of a generated test layout or an excluded one. Small sides repeat."""
    banned = {scenery(grid) for grid in (*held_out_layouts(task, side), *excluded)}
    random = np.random.default_rng([FIRST_TRAINING_SEED + seed, side])
    kept: list[Grids] = []
    while len(kept) < count:
        batch = [
            grid for grid in _generate(task, side, 2000, random) if scenery(grid) not in banned
        ]
        if not batch:
            raise InputError(f"the excluded layouts leave nothing of side {side} to train on")
        kept += batch
    return np.stack(kept[:count])


def _generate(task: Task, side: int, count: int, random: Generator) -> Grids:
    """Those of `count` random layouts that can be solved."""
    ground = {Task.FROZENLAKE: _lakes, Task.MAZE: _mazes, Task.MINIBEHAVIOR: _rooms}[task]
    grids = ground(side, count, random)
    cells = grids.reshape(count, -1)
    for thing in (PRINTER if task is Task.MINIBEHAVIOR else GOAL, AGENT):
        chosen = (random.random(cells.shape) + (cells < HOLE)).argmax(1)
        cells[np.arange(count), chosen] |= thing
    return grids[steps_left(grids) < UNREACHABLE]


def _lakes(side: int, count: int, random: Generator) -> Grids:
    density = random.uniform(0.1, 0.3, (count, 1, 1))  # the paper's lakes are a fifth holes
    holes = random.random((count, side, side)) < density
    holes[(~holes).sum((1, 2)) < 2] = False  # the start and the goal need room
    return np.where(holes, HOLE, 0).astype(np.int16)


def _mazes(side: int, count: int, random: Generator) -> Grids:
    """Depth-first search, so that exactly one path joins any two cells."""
    width, each = side + 2, np.arange(count)
    offsets, walls = np.array(STEPS) @ (width, 1), np.array(WALLS, np.int16)
    cells = np.full((count, width * width), sum(WALLS), np.int16)
    unvisited = np.tile(np.pad(np.ones((side, side), bool), 1).ravel(), (count, 1))
    came_from = np.zeros(cells.shape, int)
    here = random.integers(1, side + 1, (count, 2)) @ (width, 1)
    for _ in range(2 * (side * side - 1)):  # into every other cell, and back out
        unvisited[each, here] = False
        choices = unvisited[each[:, None], here[:, None] + offsets]
        direction = (random.random(choices.shape) + choices).argmax(1)
        digs, ahead = choices.any(1), here + offsets[direction]
        cells[each, here] -= digs * walls[direction]
        cells[each, ahead] -= digs * walls[(direction + 2) % 4]
        came_from[each[digs], ahead[digs]] = here[digs]
        here = np.where(digs, ahead, came_from[each, here])
    return cells.reshape(count, width, width)[:, 1:-1, 1:-1].copy()


def _rooms(side: int, count: int, random: Generator) -> Grids:
    """One table of 2×3 or 3×2 cells."""
    size = np.array([[2, 3], [3, 2]])[random.integers(2, size=count)][..., None]
    offset = np.arange(side) - random.integers(side - size + 1)
    covered = (offset >= 0) & (offset < size)
    return np.where(covered[:, 0, :, None] & covered[:, 1, None, :], TABLE, 0).astype(np.int16)
