"""Shortest distances and the progress reward. Training and scoring use them; planning does not."""

import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Floats, Mask
from leap_planner.visual.parser import Verdicts
from leap_planner.visual.worlds import (
    AGENT,
    GOAL,
    HOLE,
    PRINTER,
    TABLE,
    WALLS,
    Action,
    Grids,
    anywhere,
    beside,
    finished,
    has,
    neighbour,
)

Counts = NDArray[np.int16]
UNREACHABLE = 10_000
OPTIMAL, NOT_OPTIMAL, INVALID = 1.0, 0.0, -5.0
_FAR = np.int16(UNREACHABLE)


def steps_left(grids: Grids) -> Counts:
    """The fewest actions that finish each of N grids, or UNREACHABLE."""
    agent, table = has(grids, AGENT), has(grids, TABLE)
    blocked = table | has(grids, HOLE)
    ends = np.where(has(grids, GOAL), 0, np.where(beside(table), 1, _FAR))
    distances = _walk(ends, grids, blocked)
    if (printer := grids == PRINTER).any():
        # The printer is in the way only until it is picked up.
        fetching = _walk(np.where(beside(printer), distances + 1, _FAR), grids, blocked | printer)
        distances = np.where(anywhere(printer)[:, None, None], fetching, distances)
    return np.where(finished(grids), 0, np.where(agent, distances, _FAR).min((1, 2)))


def rewards(before: Grids, after: Grids, verdicts: Verdicts) -> Floats:
    """For N moves, given the parser's verdicts on them."""
    valid = verdicts < len(Action)
    result = np.full(len(before), INVALID)
    old, new = np.split(steps_left(np.concatenate([before[valid], after[valid]])), 2)
    result[valid] = np.where(new < old, OPTIMAL, NOT_OPTIMAL)
    return result


def _walk(ends: Counts, grids: Grids, blocked: Mask) -> Counts:
    costs = [np.where(blocked | has(grids, wall), _FAR, 1) for wall in WALLS]
    distances = np.where(blocked, _FAR, np.minimum(ends, _FAR))
    while True:
        previous = distances
        for direction, cost in enumerate(costs):
            distances = np.minimum(distances, cost + neighbour(distances, direction, UNREACHABLE))
        if np.array_equal(previous, distances):
            return distances
