"""A user's suite file. The cells read its scenes, and `leap eval` reads the rest too."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from leap_core.files import read_yaml
from leap_core.spelling import require_known
from robot_cell.sim.blanks import Blankable
from robot_cell.sim.fixtures import DRAWER_FLOORS
from robot_cell.sim.props import MARBLES, PROPS
from robot_cell.sim.shapes import Shape
from robot_cell.sim.tasks import CLOSED, EMPTIED, OPEN, PRESSED, TURNED, Task

MOST_TRIALS = 10_000
# The places and the parts that a fixture brings, and the states that a goal can ask of a part.
_PLACES = {
    "cabinet": ("cabinet", *DRAWER_FLOORS),
    "caddy": ("left compartment", "right compartment"),
    **{name: (name,) for name in ("plate", "bowl", "slot")},
}
_STATES: dict[str, dict[str, tuple[str, ...]]] = {
    "cabinet": dict.fromkeys(DRAWER_FLOORS, (OPEN, CLOSED)),
    "box": {"lid": (OPEN,)},
    "knob": {"knob": (TURNED,)},
    "button": {"button": (PRESSED,)},
}
_TAKEN = {*PROPS, *_PLACES["caddy"], *DRAWER_FLOORS, "lid", "table", "world", "base", "board"}
_TAKEN |= {*MARBLES, CLOSED, EMPTIED, OPEN, PRESSED, TURNED}
_TABLE = (0.2, -0.6), (0.85, 0.2)  # lowest and highest x and y of a given position


class OwnTask(Blankable, Task):
    """On a real robot, only the three texts count."""

    suite: str = "own"
    instruction: str = Field(pattern=r"\S", max_length=1000)
    goals: tuple[tuple[str, str], ...] = ()
    start: str = ""  # tells the operator how to lay the scene out
    success: str = ""  # and what counts as done

    @field_validator("instruction")
    @classmethod
    def _plainly_spaced(cls, text: str) -> str:
        return " ".join(text.split())

    @field_validator("things", "fixtures", mode="before")
    @classmethod
    def _listed(cls, names: Any) -> Any:
        return [name.strip() for name in names.split(",")] if isinstance(names, str) else names

    @field_validator("goals", mode="before")
    @classmethod
    def _paired(cls, goals: Any) -> Any:
        if isinstance(goals, list) and goals and all(isinstance(part, str) for part in goals):
            return [goals]
        return list(goals.items()) if isinstance(goals, dict) else goals

    @model_validator(mode="after")
    def _consistent(self) -> "OwnTask":
        loose, fixed = [*self.things, *self.lying], ["cabinet", *self.fixtures]
        for names, kind, moves in ((loose, "thing", True), (self.fixtures, "fixture", False)):
            shipped = [name for name, prop in PROPS.items() if prop.loose == moves]
            for name in names:
                require_known(name, [*shipped, *self.objects], kind)
        if twice := [name for name in loose + fixed if (loose + fixed).count(name) > 1]:
            raise ValueError(f"the scene has the {twice[0]} twice; the cabinet is always there")
        supports = [*_PLACES["cabinet"], *({"plate"} & set(fixed))]
        for place in self.lying.values():
            require_known(place, supports, "place to lie")
        for name, position in self.at.items():
            require_known(name, [*self.things, *self.fixtures], "thing on the table called")
            if not all(a <= b <= c for a, b, c in zip(_TABLE[0], position, _TABLE[1], strict=True)):
                raise ValueError(f"`at` takes x and y in metres, from {_TABLE[0]} to {_TABLE[1]}")
        self._check_goals(loose, fixed)
        return self

    def _check_goals(self, loose: list[str], fixed: list[str]) -> None:
        places = ["table", *(place for name in fixed for place in _PLACES.get(name, ()))]
        places += [name for name in loose + fixed if name in self.objects]
        allowed = {name: [place for place in places if place != name] for name in loose}
        allowed |= {k: list(v) for name in fixed for k, v in _STATES.get(name, {}).items()}
        if "jug" in self.things and "bowl" in fixed:
            allowed["jug"].append(EMPTIED)
        for thing, place in self.goals:
            require_known(thing, allowed, "thing in this scene called")
            require_known(place, allowed[thing], f"goal for the {thing} called")
        if self.screened and not self.goals:
            raise ValueError("`screened` needs a goal: the screen stands between its two things")
        if self.disturbance:
            targets = {"move the target": [*self.fixtures, *self.things]}
            targets["shut the drawer"] = list(DRAWER_FLOORS)
            thing, place = self.goals[0] if self.goals else ("", "")
            if thing not in loose or place not in targets.get(self.disturbance, places):
                raise ValueError(f'the first goal gives "{self.disturbance}" nothing to work on')


class SuiteFile(Blankable):
    version: Literal[1] = 1
    trials: int | None = Field(default=None, ge=1, le=MOST_TRIALS)
    seed: int | None = Field(default=None, ge=0)
    layouts: int = Field(default=1, ge=1, description="Of each task, on the robot")
    objects: dict[str, Shape] = Field(default_factory=dict)
    tasks: dict[str, OwnTask | None] = Field(min_length=1)  # None for a shipped task or suite
    parameters: dict[str, Any] = Field(default_factory=dict)
    setups: dict[str, dict[str, Any] | None] = Field(default_factory=dict)

    @field_validator("trials", "seed", "layouts", mode="before")
    @classmethod
    def _no_flag(cls, number: Any) -> Any:
        return str(number) if isinstance(number, bool) else number  # which would pass for 0 or 1

    @field_validator("objects")
    @classmethod
    def _free_names(cls, objects: dict[str, Shape]) -> dict[str, Shape]:
        for name in objects:
            if name in _TAKEN or not re.fullmatch(r"[^\W_]([^\W_]|[ '-])*", name):
                raise ValueError(f"{name!r} names a shipped thing or a goal, or is not plain words")
        return objects

    @field_validator("tasks", mode="before")
    @classmethod
    def _by_name(cls, tasks: Any, info: Any) -> Any:
        named: dict[str, Any] = {}
        if isinstance(tasks, str):
            tasks = [name.strip() for name in tasks.split(",")]
        for item in tasks if isinstance(tasks, list) else [tasks or {}]:
            entries = item if isinstance(item, dict) else {str(item): None}
            if "instruction" in entries:
                raise ValueError("give each task a name, as in `tidy: {instruction: ...}`")
            if twice := entries.keys() & named.keys():
                raise ValueError(f"{twice.pop()} is there twice")
            named |= entries
        if "objects" not in info.data:  # their own error is the one to report
            return dict.fromkeys(named)
        for name, task in named.items():
            if isinstance(task, dict):
                if "objects" in task:
                    raise ValueError("`objects` belongs at the top level, beside `tasks`")
                named[name] = task | {"objects": info.data["objects"]}
        return named


def read_suite_file(path: Path) -> SuiteFile:
    return read_yaml(path, SuiteFile)
