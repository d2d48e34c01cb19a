"""The simulated tasks, which are data."""

import re
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from leap_core.files import Strict, read_yaml
from leap_core.spelling import require_known
from robot_cell.sim.shapes import Shape

# Evaluation uses seeds below this one; everything that is trained uses this one and above.
FIRST_TRAINING_SEED = 1_000_000
CLOSED = "closed"
OPEN = "open"
TURNED = "turned"
PRESSED = "pressed"
EMPTIED = "emptied"  # into the bowl


class Task(Strict):
    suite: str
    instruction: str
    fixtures: tuple[str, ...] = ("caddy", "plate")
    things: tuple[str, ...] = ()
    lying: dict[str, str] = Field(default_factory=dict)  # thing: the fixture or drawer it starts on
    open: Literal["top drawer", "bottom drawer", "any", "none"] = "any"
    crowded: bool = False  # the loose things touch each other
    screened: bool = False  # the screen stands between the first goal's thing and its place
    disturbance: Literal[
        "", "move the target", "move the object", "knock the object out", "shut the drawer"
    ] = ""  # in mid-task, to the first goal's things
    goals: tuple[tuple[str, str], ...]
    objects: dict[str, Shape] = Field(default_factory=dict)  # a user's own things and fixtures
    at: dict[str, tuple[float, float]] = Field(default_factory=dict)  # x and y, whatever the seed
    distractors: bool = True


@cache
def load_tasks() -> dict[str, Task]:
    return read_yaml(Path(__file__).with_name("tasks.yaml"), dict[str, Task])


def suite_tasks(suite: str) -> dict[str, Task]:
    return {name: task for name, task in load_tasks().items() if task.suite == suite}


def find_task(name: str) -> Task:
    """A shipped task, or `FILE.yaml:TASK` of a suite file. `FILE.yaml` alone is its first."""
    if parts := re.fullmatch(r"(.+?\.(?:ya?ml|json))(?::(.+))?", name, re.IGNORECASE | re.DOTALL):
        from robot_cell.sim.suite_file import read_suite_file  # which builds on this module

        tasks = read_suite_file(Path(parts[1]).expanduser()).tasks
        name = parts[2] or next(iter(tasks))
        require_known(name, tasks, "task")
        if own := tasks[name]:
            return own
    require_known(name, load_tasks(), "task")
    return load_tasks()[name]
