"""Whether a model is evaluated on tasks that it was trained on (LEAP's appendix E)."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from leap_training.vlabench.examples import read_examples
from robot_cell.sim.tasks import load_tasks


def evaluation_tasks(vlabench: Path | None) -> dict[str, set[str]]:
    """The instructions of each simulated suite, and VLABench's task names and instructions."""
    groups: dict[str, set[str]] = {}
    for task in load_tasks().values():
        groups.setdefault(task.suite, set()).add(task.instruction)
    for example in read_examples(vlabench) if vlabench else ():
        groups.setdefault("vlabench tasks", set()).add(example.name.split("/")[1])
        groups.setdefault("vlabench instructions", set()).add(example.instruction.strip())
    return groups


def overlap(trained: Collection[str], groups: dict[str, set[str]]) -> dict[str, dict[str, Any]]:
    """The paper compares exact strings, under which "select_fruit" is not "Select fruit"."""
    worded = {_words(task) for task in trained}
    return {
        name: {
            "tasks": len(tasks),
            "exact": sorted(task for task in tasks if task in trained),
            "same_words": sorted(task for task in tasks if _words(task) in worded),
        }
        for name, tasks in groups.items()
    }


def _words(text: str) -> tuple[str, ...]:
    words = re.findall(r"[^\W_]+", text.casefold())
    return tuple(word for word in words if word not in ("a", "an", "the"))
