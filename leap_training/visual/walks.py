"""The states that each method trains on: random walks for VPRL, shortest paths for VPFT."""

import numpy as np
from numpy.random import Generator

from leap_planner.visual.worlds import Grids, finished, successors
from leap_training.visual.progress import steps_left

WALK_LENGTH = 32


def random_step(grids: Grids, random: Generator) -> Grids:
    """After one legal action each, all equally likely."""
    results, legal = successors(grids)
    after: Grids = results[np.arange(len(grids)), (random.random(legal.shape) + legal).argmax(1)]
    return after


def random_walks(layouts: Grids, random: Generator) -> Grids:
    """The states of one walk on each layout. A walk that finishes the task starts again."""
    states = [layouts]
    for _ in range(WALK_LENGTH - 1):
        after = random_step(states[-1], random)
        states.append(np.where(finished(after)[:, None, None], layouts, after))
    return np.concatenate(states)


def shortest_paths(layouts: Grids, random: Generator) -> tuple[Grids, Grids]:
    """The steps of one shortest path on each layout, as the states before and after."""
    before, after = [], []
    while len(layouts):
        results, legal = successors(layouts)
        left = np.full(legal.shape, np.inf)
        left[legal] = steps_left(results[legal])
        before.append(layouts)
        after.append(results[np.arange(len(left)), (left + random.random(left.shape)).argmin(1)])
        layouts = after[-1][~finished(after[-1])]
    return np.concatenate(before), np.concatenate(after)
