"""Exact match, progress rate and the invalid-failure ratio of greedy rollouts."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from leap_core.arrays import Rgb
from leap_planner.visual.drawing import draw
from leap_planner.visual.parser import Fault, judge, read_cells
from leap_planner.visual.worlds import Action, Grids
from leap_training.visual.progress import OPTIMAL, rewards, steps_left

_CELLS_AT_ONCE = 8192


@dataclass(frozen=True)
class Outcome:
    progress: float  # the share of a shortest path that was followed before the first mistake
    fault: Fault | None  # the first invalid move


def score(imagine: Callable[[Rgb], Rgb], layouts: Sequence[Grids]) -> dict[str, Any]:
    """Overall, and under `by_size`. The layouts must be solvable."""
    by_size: dict[str, list[Outcome]] = {}
    for rows, columns in sorted({grid.shape for grid in layouts}):
        alike = [grid for grid in layouts if grid.shape == (rows, columns)]
        batch = _CELLS_AT_ONCE // (rows * columns)
        by_size[f"{rows}x{columns}"] = [
            outcome
            for start in range(0, len(alike), batch)
            for outcome in _roll_out(imagine, np.stack(alike[start : start + batch]))
        ]
    overall = _summarise([outcome for outcomes in by_size.values() for outcome in outcomes])
    return overall | {"by_size": {size: _summarise(each) for size, each in by_size.items()}}


def _roll_out(imagine: Callable[[Rgb], Rgb], layouts: Grids) -> list[Outcome]:
    """As many frames as a shortest path has, as the paper's evaluator draws."""
    lengths = steps_left(layouts)
    correct = np.zeros_like(lengths)
    faults: dict[int, Fault] = {}
    active, pictures, before = np.arange(len(layouts)), draw(layouts), layouts
    step = 0
    while len(active):
        pictures = imagine(pictures)
        after = read_cells(pictures)
        verdicts = judge(before, after)
        correct[active] += (correct[active] == step) & (rewards(before, after, verdicts) == OPTIMAL)
        invalid = verdicts >= len(Action)
        faults |= dict(zip(active[invalid].tolist(), map(Fault, verdicts[invalid]), strict=True))
        step += 1
        going = ~invalid & (step < lengths[active])
        active, pictures, before = active[going], pictures[going], after[going]
    return [Outcome(float(done), faults.get(i)) for i, done in enumerate(correct / lengths)]


def _summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    failures = sum(outcome.progress < 1 for outcome in outcomes)
    faults = Counter(outcome.fault.name.lower() for outcome in outcomes if outcome.fault)
    return {
        "layouts": len(outcomes),
        "exact_match": (len(outcomes) - failures) / len(outcomes),
        "progress_rate": fmean(outcome.progress for outcome in outcomes),
        "failures": failures,
        "invalid_failure_ratio": faults.total() / failures if failures else None,
        "invalid_moves": dict(faults),
    }
