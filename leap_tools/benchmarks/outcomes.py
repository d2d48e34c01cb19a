"""`leap bench outcomes`: does the loop's word agree with the physics, with and without its checks?

The shipped grounder, tracker, rules and policy run in this process, with no retries, so that the
first verdict is the one that counts. Plans come from the library. The truth only scores them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import cv2
import torch
from rich.progress import track

from leap_core.arrays import Rgb
from leap_core.commands import console
from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Primitive
from leap_tools.benchmarks.forced_failures import FORCED
from leap_tools.in_process import InProcessLoop, Models, RememberingGrounder
from primitive_assembler.library import load_library
from primitive_assembler.rules import Rules, rules_path
from primitive_assembler.task import SupervisorSettings
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.disturbances import Disturbance
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World
from vla_executor.policy import Policy, PolicySettings

_FAILURES, _SUCCESSES = 100, 60
_FIRST_SEED = 700_000
_UNFORCED = ("T1", "T2", "T3", "T4", "T5", "T6", "T10", "T11", "P1", "P2", "P3", "P4", "P5", "P6")
# Without the checks, a run that ended for another reason would have gone the same way.
_BY_THE_CHECKS = (FailureCode.OUTCOME_FAILED, FailureCode.SCENE_CHANGED, FailureCode.IRREVERSIBLE)


@dataclass(frozen=True)
class Verdict:
    case: str
    fault: str
    achieved: bool
    failure: TaskError | None
    believed_unchecked: bool


def measure() -> dict[str, Any]:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    policy = Policy(PolicySettings())
    policy.prepare()
    models = Models(library_plan, RememberingGrounder(), Rules(rules_path("")), policy)
    verdicts: list[Verdict] = []
    for forced, wanted in ((True, _FAILURES), (False, _SUCCESSES)):
        # A fault may fail to spoil a task, and a task may fail unforced. Each counts as what it is.
        met = (v for v in _recorded(models, verdicts, forced=forced) if v.achieved != forced)
        title = "Failures" if forced else "Successes"
        for _ in track(islice(met, wanted), title, total=wanted, console=console):
            pass
    return summarise(verdicts)


def library_plan(instruction: str, _picture: Rgb) -> tuple[list[str], list[Primitive]]:
    steps, library = instruction.split(", then "), dict(load_library())
    return steps, [primitive for step in steps for primitive in library[step]]


def judge(models: Models, task: str, seed: int, fault: str = "") -> Verdict | None:
    """None if the arm never moved, which leaves no outcome to judge."""

    def run(*, checked: bool) -> tuple[TaskError | None, bool]:
        cell = SimulatedCell(World(find_task(task), seed), Limits())
        cell.disturbance = Disturbance(cell.world, FORCED[fault][0] if fault else None)
        settings = SupervisorSettings(require_acceptance=False, closed_loop=checked, max_retries=0)
        failure = InProcessLoop(cell, models, settings).run(cell.world.task.instruction).failure
        return failure, not truth.unmet_goals(cell.world)

    failure, achieved = unchecked = run(checked=True)
    if failure and failure.code is FailureCode.OBJECT_NOT_FOUND:
        return None
    if failure and failure.code in _BY_THE_CHECKS:
        unchecked = run(checked=False)
    # A false alarm stops the arm early, and must not pass for the failure that it then causes.
    achieved = achieved or (not fault and unchecked[1])
    return Verdict(f"{task} seed {seed}", fault, achieved, failure, unchecked[0] is None)


def summarise(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    forced = [v for v in verdicts if v.fault and not v.achieved]
    unforced = [v for v in verdicts if not v.fault and not v.achieved]
    successes = [v for v in verdicts if v.achieved]
    missed = [v for v in forced if v.failure is None]
    alarms = [v for v in successes if v.failure]
    return {
        "forced_failures": len(forced),
        "reported_as_successes": len(missed),
        "reported_as_successes_unchecked": sum(v.believed_unchecked for v in forced),
        "successes": len(successes),
        "reported_as_failures": len(alarms),
        "reported_as_failures_unchecked": sum(not v.believed_unchecked for v in successes),
        "false_success_rate": len(missed) / len(forced),
        "false_failure_rate": len(alarms) / len(successes),
        "unforced_failures": len(unforced),
        "unforced_reported_as_successes": sum(v.failure is None for v in unforced),
        "faults": dict(Counter(v.fault for v in forced)),
        "missed": [f"{v.case}: {v.fault}" for v in missed],
        "false_alarms": [f"{v.case}, {v.fault or 'unforced'}: {v.failure}" for v in alarms],
    }


def _recorded(models: Models, verdicts: list[Verdict], *, forced: bool) -> Iterator[Verdict]:
    """Each round has a new seed, and takes each fault's next task or else every task."""
    for turn in range(_FAILURES):
        cases = [(tasks[turn % len(tasks)], fault) for fault, (_, tasks) in FORCED.items()]
        for task, fault in cases if forced else [(task, "") for task in _UNFORCED]:
            if verdict := judge(models, task, _FIRST_SEED + turn, fault):
                verdicts.append(verdict)
                yield verdict
