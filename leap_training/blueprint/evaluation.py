"""Scores the two planners together, from an instruction to its primitives."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, groupby
from pathlib import Path

from pydantic import Field

from leap_core.arrays import Rgb
from leap_core.failures import TaskError
from leap_core.files import Strict, read_yaml
from leap_core.primitives import Kind, Primitive
from leap_core.vlm.text import normalise
from leap_planner.blueprint import BlueprintPlanner
from leap_training.blueprint.vocabulary import UNSEEN_OBJECTS
from leap_training.blueprint.wordings import Wordings
from primitive_assembler.planner import PrimitivePlanner

FREE_CASES = Path(__file__).with_name("cases.yaml")


class Case(Strict):
    """An instruction and the right plan."""

    instruction: str
    plan: str = Field(default="", description="As `outline` writes it; empty if it must be refused")


@dataclass(frozen=True)
class Outcome:
    """What the planners made of a case."""

    case: Case
    plan: str  # empty if refused
    reason: str  # why it was refused
    seconds: float


def outline(primitives: Sequence[Primitive]) -> str:
    """A plan as "put(cup, cabinet) push(top drawer)". Move and lift count alike."""
    alike = [
        Primitive(Kind.MOVE, p.object, p.target) if p.kind is Kind.LIFT else p for p in primitives
    ]
    parts: list[str] = []
    for (thing, target), group in groupby(alike, lambda p: (p.object, p.target)):
        run = list(group)
        is_put = [p.kind for p in run] == [Kind.GRASP, Kind.MOVE, Kind.PLACE]
        parts += [f"put({thing}, {target})"] if is_put else map(str, run)
    return " ".join(parts)


def read_cases(path: Path = FREE_CASES) -> list[Case]:
    """Read a YAML mapping from instructions to plans."""
    plans = read_yaml(path, dict[str, str])
    return [Case(instruction=instruction, plan=plan) for instruction, plan in plans.items()]


def generated_cases(count: int, seed: int = 1000) -> list[Case]:
    """Distinct instructions in the training templates, about objects never trained on."""
    wordings = Wordings(seed, unseen=True)
    cases: dict[str, Case] = {}
    while len(cases) < count:
        wording = wordings.instruction()
        if any(thing in wording.text for thing in UNSEEN_OBJECTS):
            plan = "" if wording.refusal else outline(wording.primitives)
            cases[normalise(wording.text)] = Case(instruction=wording.text, plan=plan)
    return list(cases.values())


def run_cases(
    blueprint: BlueprintPlanner,
    primitives: PrimitivePlanner,
    cases: Sequence[Case],
    pictures: Sequence[Rgb],
) -> list[Outcome]:
    """Plan each case, taking the pictures in turn."""
    outcomes = []
    for case, picture in zip(cases, cycle(pictures)):
        start, plan, reason = time.perf_counter(), "", ""
        try:
            plan = outline(primitives.plan(blueprint.plan(case.instruction, picture), picture))
        except TaskError as error:
            reason = error.text
        outcomes.append(Outcome(case, plan, reason, time.perf_counter() - start))
    return outcomes


def summarise(outcomes: Sequence[Outcome]) -> dict[str, float]:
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
    }
