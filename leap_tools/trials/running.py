"""A whole evaluation: from the suite's name to its tables."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from leap_core.commands import console
from leap_core.failures import InputError
from leap_tools.trials.attended import run_with_operator
from leap_tools.trials.command import Record
from leap_tools.trials.rates import summarise
from leap_tools.trials.reports import write_reports
from leap_tools.trials.setups import Choices, Graph, describe_setups
from leap_tools.trials.simulated import run_in_simulation
from leap_tools.trials.study import Study
from leap_tools.trials.suite import read_suite
from leap_tools.trials.tables import write_tables

_USUAL_TRIALS = 10
_MOST_TRIALS = 100_000  # in all


def run_suite(
    name: str,
    choices: Choices,
    trials: int | None = None,
    first_seed: int | None = None,
    out: Path | None = None,
    workers: int = 1,
    record: Record = Record.REPORTS,
) -> dict[str, Any]:
    study = plan_study(name, choices, trials, first_seed, out, record)
    attended = study.choices.attended
    if attended and workers > 1:
        raise InputError("there is one robot and one operator, so --workers must be 1")
    with study.opened():
        console.print(
            f"{len(study.slots)} trials in {study.out}; {len(study.done)} are already done"
        )
        try:
            if study.missing and attended:
                run_with_operator(study, record)
            elif study.missing:
                run_in_simulation(study, workers, record)
            write_reports(study, record, workers)
        finally:
            # Rates so far would tell the operator which set-up has just run.
            if study.done and not (attended and study.missing and len(study.setups) > 1):
                write_tables(study)
    return summarise(study)


def plan_study(
    name: str,
    choices: Choices,
    trials: int | None = None,
    first_seed: int | None = None,
    out: Path | None = None,
    record: Record = Record.REPORTS,
) -> Study:
    suite = read_suite(name, choices.libero_python)
    if suite.in_libero and choices.robot == "sim":
        choices = replace(choices, robot="libero")
    first = (suite.file.seed or 0) if first_seed is None else first_seed
    seeds = range(first, first + (trials or suite.file.trials or _USUAL_TRIALS))
    suite.check(choices.robot, seeds)
    setups = describe_setups(suite, choices, first)
    if len(seeds) * len(suite.entries) * len(setups) > _MOST_TRIALS:
        raise InputError(f"that is more than {_MOST_TRIALS:,} trials")
    study = Study(suite, choices, setups, seeds, out)
    study.setups = {key: _recording(graph, study.out, record) for key, graph in setups.items()}
    return study


def in_words(result: dict[str, Any]) -> str:
    lines = []
    for name, setup in result["setups"].items():
        title = name if len(result["setups"]) > 1 else result["suite"]
        low, high = setup["interval"]
        lines.append("  ".join(f"{task} {rate:.2f}" for task, rate in setup["tasks"].items()))
        lines.append(
            f"{title}: {setup['success_rate']:.2f} of {setup['trials']} trials "
            f"(95% interval {low:.2f} to {high:.2f})"
        )
    return "\n".join(
        [*lines, f"{result['seconds']} s in all. Tables: {result['out']}/results.html"]
    )


def _recording(graph: Graph, out: Path, record: Record) -> Graph:
    recorder = next(spec for spec in graph if spec.name == "recorder")
    others = [spec for spec in graph if spec is not recorder]
    bag = str(recorder.parameters.get("bag", out / "bags/{task_id}"))
    if record is Record.NONE or not bag:
        return others
    if "{task_id}" not in bag:
        raise InputError("recorder.bag needs {task_id} in it, or each trial would take the same")
    return [*others, recorder.changed(bag=str(Path(bag).expanduser().resolve()))]
