"""What happened between two frames, from their pixels: an action, or a kind of invalid move."""

from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Mask, Rgb
from leap_core.failures import InputError
from leap_planner.visual.drawing import CELL, LOOKS, cut_patches, draw
from leap_planner.visual.worlds import (
    AGENT,
    HOLE,
    PRINTER,
    STEPS,
    TABLE,
    WALLS,
    Action,
    Cell,
    Grids,
    anywhere,
    has,
    successors,
)

UNKNOWN = -1  # a cell that looks like nothing we draw
# Grey levels, root mean square: under half the distance between the two most similar looks.
TOLERANCE = 7.5
Verdicts = NDArray[np.int64]  # values of Action and Fault


class Fault(IntEnum):
    """Numbered after the actions. Where several apply, the first is reported."""

    UNREADABLE = 6
    AGENT_VANISHED = 7
    SEVERAL_AGENTS = 8
    STOOD_STILL = 9
    DIAGONAL = 10
    JUMP = 11
    THROUGH_WALL = 12
    INTO_HOLE = 13
    INTO_OBJECT = 14
    MOVED_WHILE_HANDLING = 15
    OUT_OF_REACH = 16
    SCENE_CHANGED = 17


def parse(before: Rgb, after: Rgb) -> Action | Fault:
    if before.shape != after.shape:
        raise InputError(f"the frames differ in size: {before.shape} and {after.shape}")
    verdict = int(judge(read_cells(before)[None], read_cells(after)[None])[0])
    return Action(verdict) if verdict < len(Action) else Fault(verdict)


def agent_cell(picture: Rgb) -> Cell:
    grid = read_cells(picture)
    found = np.argwhere(has(grid, AGENT) & (grid != UNKNOWN))
    if len(found) != 1:
        raise InputError(f"the picture shows {len(found)} agents, not one")
    return int(found[0, 0]), int(found[0, 1])


def read_cells(pictures: Rgb) -> Grids:
    """The nearest look for each cell of a picture, or of a batch of them."""
    patches = cut_patches(pictures).astype(np.float32)
    looks, templates = _templates()
    flat = patches.reshape(-1, patches.shape[-1])
    errors = (flat**2).sum(1, keepdims=True) - 2 * flat @ templates.T + (templates**2).sum(1)
    legible = errors.min(1) < TOLERANCE**2 * flat.shape[1]
    cells: Grids = np.where(legible, looks[errors.argmin(1)], np.int16(UNKNOWN))
    return cells.reshape(patches.shape[:-1])


def judge(before: Grids, after: Grids) -> Verdicts:
    """For N pairs. A move is valid only if every cell is as a legal action leaves it."""
    results, legal = successors(before)
    matches = legal & (results == after[:, None]).all(axis=(2, 3))
    was, now = has(before, AGENT), has(after, AGENT)
    unreadable = anywhere((before == UNKNOWN) | (after == UNKNOWN)) | (was.sum((1, 2)) != 1)
    rows, columns = _position(now) - _position(was)
    moved = (rows != 0) | (columns != 0)
    left, entered = (before * was).sum((1, 2)), (before * now).sum((1, 2))
    crossed = sum(
        wall * ((rows == row) & (columns == column))
        for wall, (row, column) in zip(WALLS, STEPS, strict=True)
    )
    handled = (left ^ (after * now).sum((1, 2))) & PRINTER > 0
    faults = {
        Fault.AGENT_VANISHED: ~anywhere(now),
        Fault.SEVERAL_AGENTS: now.sum((1, 2)) > 1,
        Fault.STOOD_STILL: ~anywhere(before != after),
        Fault.DIAGONAL: (abs(rows) == 1) & (abs(columns) == 1),
        Fault.JUMP: abs(rows) + abs(columns) > 1,
        Fault.THROUGH_WALL: left & crossed > 0,
        Fault.INTO_HOLE: entered & HOLE > 0,
        Fault.INTO_OBJECT: moved & (entered & (TABLE | PRINTER) > 0),
        Fault.MOVED_WHILE_HANDLING: moved & handled,
        Fault.OUT_OF_REACH: handled & ~legal[:, Action.PICK :].any(1),
    }
    return np.select(
        [unreadable, matches.any(1), *faults.values()],
        [Fault.UNREADABLE, matches.argmax(1), *faults],
        Fault.SCENE_CHANGED,
    )


def _position(agent: Mask) -> NDArray[np.int64]:
    """Rows and columns, 2×N."""
    return np.array(np.divmod(agent.reshape(len(agent), -1).argmax(1), agent.shape[2]))


@cache
def _templates() -> tuple[Grids, NDArray[np.float32]]:
    looks = np.unique(np.concatenate(list(LOOKS.values())))
    return looks, draw(looks[:, None, None]).reshape(-1, 3 * CELL**2).astype(np.float32)
