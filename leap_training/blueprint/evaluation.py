"""Scores the two planners together, from an instruction and a picture to the primitives."""

import re
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from leap_core.failures import TaskError
from leap_core.files import read_yaml
from leap_core.primitives import Primitive
from leap_planner.blueprint import BlueprintPlanner
from primitive_assembler.planner import PrimitivePlanner
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

CASES = Path(__file__).with_name("cases")

_CARRIED = r"grasp\(([^()]*)\) (?:move|lift)\(\1\)"
_OUTLINES = (
    (rf"{_CARRIED} tilt\(\1\) move\(([^()]*)\) place\(\2\)", r"pour(\1)"),
    (rf"{_CARRIED} place\(\1\)", r"put(\1)"),
    (rf"{_CARRIED} insert\(\1\)", r"insert(\1)"),
    (r"grasp\(([^()]*)\) twist\(\1\)", r"twist(\1)"),
)


@dataclass(frozen=True)
class Case:
    """An instruction, given in the scene of a simulated task, and the right plan."""

    scene: str
    instruction: str
    plan: str  # as `outline` writes it; empty if it must be refused


@dataclass(frozen=True)
class Outcome:
    """What the planners made of a case."""

    case: Case
    plan: str  # empty if refused
    reason: str  # why it was refused
    seconds: float


def outline(primitives: Sequence[Primitive]) -> str:
    """A plan as "put(cup, cabinet) push(top drawer)". Move and lift count alike."""
    text = " ".join(map(str, primitives))
    for sequence, name in _OUTLINES:
        text = re.sub(sequence, name, text)
    return text


def read_cases(path: Path) -> list[Case]:
    """Read a YAML mapping from scenes to mappings from instructions to plans."""
    scenes = read_yaml(path, dict[str, dict[str, str]])
    return [Case(scene, *case) for scene, cases in scenes.items() for case in cases.items()]


def run_cases(
    blueprint: BlueprintPlanner, primitives: PrimitivePlanner, cases: Sequence[Case], seed: int = 0
) -> Iterator[Outcome]:
    """Plan each case in a layout of its own."""
    for case, layout in zip(cases, count(seed)):
        picture = World(find_task(case.scene), layout).capture()[0].rgb
        start, plan, reason = time.perf_counter(), "", ""
        try:
            plan = outline(primitives.plan(blueprint.plan(case.instruction, picture), picture))
        except TaskError as error:
            reason = error.text
        yield Outcome(case, plan, reason, time.perf_counter() - start)


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Counts that keep a needless refusal, which moves nothing, apart from a wrong plan."""
    tasks = [outcome for outcome in outcomes if outcome.case.plan]
    others = [outcome for outcome in outcomes if not outcome.case.plan]
    times = [outcome.seconds for outcome in outcomes if outcome.plan]
    return {
        "tasks": len(tasks),
        "right": sum(o.plan == o.case.plan for o in tasks),
        "needlessly_refused": sum(not o.plan for o in tasks),
        "wrong": sum(o.plan not in ("", o.case.plan) for o in tasks),
        "non_tasks": len(others),
        "rightly_refused": sum(not o.plan for o in others),
        "median_plan_seconds": statistics.median(times) if times else 0.0,
        "misses": [
            {**vars(o.case), "got": o.plan or o.reason} for o in outcomes if o.plan != o.case.plan
        ],
    }
