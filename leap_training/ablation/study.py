"""Trains the variants, tries them on the same scenes, and tabulates the trials."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any, Literal

from leap_core.commands import console
from leap_core.failures import InputError
from leap_core.files import Strict, read_yaml, write_text
from leap_core.primitives import Primitive
from leap_core.vlm.lexicon import NO_ACT
from leap_tools.in_process import RememberingGrounder
from leap_tools.trials.rates import wilson
from leap_training.ablation.training import Trained, episodes_for, read_demonstrations, train
from leap_training.ablation.trial import Trial
from leap_training.ablation.variants import THEN, VARIANTS
from leap_training.policy_runs import Recipe
from leap_training.segments import Outcome
from primitive_assembler.library_examples import Example
from primitive_assembler.rules import Rules, rules_path
from robot_cell.sim.tasks import suite_tasks
from robot_cell.sim.world import World

FIRST_SEED = 5000
_ONE_BY_ONE = "composed, a step at a time"
# Each column's suite.
_COLUMNS = {suite: suite for suite in ("trained", "novel", "composed")} | {_ONE_BY_ONE: "composed"}
_TRIALS = "trials.json"


class Result(Strict):
    column: str
    task: str
    seed: int
    seconds: float  # simulated
    failure: str


class _Results(Strict):
    version: Literal[1] = 1
    recipe: Recipe
    results: list[Result]


Table = dict[str, dict[str, dict[str, Any]]]  # by variant and column


def ablate(segments: Path, out: Path, steps: int, trials: int, seed: int) -> Table:
    """Does whatever `out` lacks, a seed at a time."""
    if out.is_file():
        raise InputError(f"{out} is a file, and must be a folder")
    tasks = read_demonstrations(segments, out / "blobs")
    trained = [train(v, episodes_for(v, tasks), steps, seed, out / v.name) for v in VARIANTS]
    known = {one: _earlier(one, out / one.variant.name / _TRIALS) for one in trained}
    library = [task[0].outcome for task in tasks]
    grounder, rules = RememberingGrounder(), Rules(rules_path(""))
    for scene, (column, suite) in product(range(FIRST_SEED, FIRST_SEED + trials), _COLUMNS.items()):
        for (name, task), (one, results) in product(suite_tasks(suite).items(), known.items()):
            done = any((r.column, r.task, r.seed) == (column, name, scene) for r in results)
            if done or (column == _ONE_BY_ONE and one.variant.disassembly):
                continue
            plans = [(step, plan_for(step, library)) for step in task.instruction.split(THEN)]
            trial = Trial(World(task, scene), one, grounder, rules)
            failure = trial.run(plans, one_by_one=column == _ONE_BY_ONE)
            seconds = round(trial.seconds, 1)
            results += [
                Result(column=column, task=name, seed=scene, seconds=seconds, failure=failure)
            ]
            saved = _Results(recipe=one.recipe, results=results)
            write_text(out / one.variant.name / _TRIALS, saved.model_dump_json(indent=1))
            console.print(f"{name} seed {scene}, {one.variant.name}: {failure or 'done'}")
    table = {
        one.variant.name: tabulate([r for r in results if r.seed < FIRST_SEED + trials])
        for one, results in known.items()
    }
    write_text(out / "table.md", markdown(table) + "\n")
    return table


def _earlier(trained: Trained, path: Path) -> list[Result]:
    """Those of other weights do not count."""
    saved = read_yaml(path, _Results) if path.exists() else None
    return saved.results if saved and saved.recipe == trained.recipe else []


def plan_for(step: str, library: Sequence[Outcome]) -> list[Primitive]:
    """Follows a demonstration that is worded alike, and if possible has the same target."""
    examples = [Example(shown.instruction, NO_ACT, shown.primitives) for shown in library]
    plans = [(plan, example) for example in examples if (plan := example.match(step))]
    return max(plans, key=lambda pair: pair[0][-1].target == pair[1].target)[0]


def tabulate(results: Sequence[Result]) -> dict[str, dict[str, Any]]:
    row = {}
    for column in _COLUMNS:
        if outcomes := [not result.failure for result in results if result.column == column]:
            counts = sum(outcomes), len(outcomes)
            row[column] = {"successes": counts[0], "trials": counts[1], "interval": wilson(*counts)}
    return row


def markdown(table: Table) -> str:
    def cell(rate: dict[str, Any] | None) -> str:
        form = "{successes} of {trials} ({interval[0]:.2f} to {interval[1]:.2f})"
        return form.format(**rate) if rate else ""

    rows = [["Variant", *_COLUMNS], ["---"] * (len(_COLUMNS) + 1)]
    rows += [[name, *(cell(row.get(column)) for column in _COLUMNS)] for name, row in table.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
