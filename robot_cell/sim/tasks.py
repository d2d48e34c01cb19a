"""The simulated tasks, which are data."""

from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from leap_core.failures import InputError
from leap_core.files import Strict, read_yaml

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
    disturbance: Literal[
        "", "move the target", "move the object", "knock the object out", "shut the drawer"
    ] = ""  # in mid-task, to the first goal's things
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
