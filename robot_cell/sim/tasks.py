"""The simulated tasks, which are data."""

from functools import cache
from pathlib import Path
from typing import Literal

from leap_core.failures import InputError
from leap_core.files import Strict, read_yaml

# Evaluation uses seeds below this one; everything that is trained uses this one and above.
FIRST_TRAINING_SEED = 1_000_000
CLOSED = "closed"


class Task(Strict):
    suite: str
    instruction: str
    things: tuple[str, ...] = ()
    open: Literal["top drawer", "bottom drawer", "any"] = "any"
    crowded: bool = False  # the loose things touch each other
    goals: tuple[tuple[str, str], ...]


@cache
def load_tasks() -> dict[str, Task]:
    return read_yaml(Path(__file__).with_name("tasks.yaml"), dict[str, Task])


def suite_tasks(suite: str) -> dict[str, Task]:
    return {name: task for name, task in load_tasks().items() if task.suite == suite}


def find_task(name: str) -> Task:
    if name not in load_tasks():
        raise InputError(f"there is no task {name}; there are {', '.join(load_tasks())}")
    return load_tasks()[name]
