"""A study's results as HTML, CSV and LaTeX. In each, users' and models' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import jinja2

from leap_core.files import write_text
from leap_tools.trials.rates import Rate
from leap_tools.trials.study import Study, Trial

_JUDGES = {
    "sim": "A trial succeeds if the loop says so and the physics agrees.",
    "libero": "A trial succeeds if LIBERO's goal holds at any step.",
}
_TRIAL_COLUMNS = (
    *("setup", "task", "seed", "success", "believed", "cause", "reason", "diagnosis", "note"),
    *("revealed", "voided", "ended", "seconds", "first_motion", "memory_mb", "report", "bag"),
)
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
    **{character: f"{{{character}}}" for character in "[]*"},  # which `\\` would read as its own
}


def write_tables(study: Study) -> None:
    everything = Rate(study.trials)
    found = everything.by("setup")
    setups = {name: found[name] for name in study.setups if name in found}
    by_task = {name: rate.by("task") for name, rate in setups.items()}
    facts = {
        "title": study.suite.name,
        "robot": study.choices.robot,
        "judge": _JUDGES.get(study.choices.robot, "The operator judged each trial."),
        "wanted": len(study.slots),
        "trials": study.trials,
        "setups": setups,
        "tasks": [
            (entry, [by_task[name].get(entry.name) for name in setups])
            for entry in study.suite.entries
        ],
        "causes": {c: [r.causes.get(c, 0) for r in setups.values()] for c in everything.causes},
        "drift": {name: _drift(rate.trials) for name, rate in setups.items()},
    }
    for name in ("results.html", "results.tex", "trials.tex"):
        write_text(study.out / name, _template(name).render(facts))
    rates = [
        [setup, task, len(r.trials), r.successes, r.share, *r.interval, _listed(r.causes)]
        for setup, whole in setups.items()
        for task, r in [*by_task[setup].items(), ("(all)", whole)]
    ]
    header = ("setup", "task", "trials", "successes", "rate", "low", "high", "causes")
    _write_csv(study.out / "results.csv", header, rates)
    rows = ([getattr(trial, column) for column in _TRIAL_COLUMNS] for trial in study.trials)
    _write_csv(study.out / "trials.csv", _TRIAL_COLUMNS, rows)


def latex(value: object) -> str:
    text = "".join(c if c.isprintable() else " " for c in str(value))
    return re.sub(r"-(?=-)", "-{}", "".join(_LATEX.get(c, c) for c in text))


def _template(name: str) -> jinja2.Template:
    text = Path(__file__).with_name(name.replace(".tex", ".tex.txt")).read_text("utf-8")
    if name.endswith(".html"):
        return jinja2.Environment(autoescape=True).from_string(text)
    # Braces are LaTeX's. Every value is escaped unless the template says that it is `safe`.
    marks = "(*", "*)", "((", "))", "(#", "#)"
    escaping = jinja2.Environment(
        *marks, trim_blocks=True, finalize=lambda v: v if hasattr(v, "__html__") else latex(v)
    )
    return escaping.from_string(text)


def _drift(trials: Sequence[Trial]) -> list[tuple[float, float] | None]:
    """For the time to first motion and the memory: the medians of the first and the last fifth."""
    ends = []
    for field in ("first_motion", "memory_mb"):
        in_order = sorted(trials, key=lambda trial: trial.ended)
        values = [value for trial in in_order if (value := getattr(trial, field)) is not None]
        fifth = max(1, len(values) // 5)
        ends.append((median(values[:fifth]), median(values[-fifth:])) if values else None)
    return ends


def _listed(causes: dict[str, int]) -> str:
    return ", ".join(f"{cause} {count}" for cause, count in causes.items())


def _write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([header, *([_cell(value) for value in row] for row in rows)])
    write_text(path, "\ufeff" + text.getvalue())  # or Excel would not read UTF-8


def _cell(value: object) -> object:
    """A spreadsheet would run text that begins like a formula."""
    if not isinstance(value, str):
        return round(value, 4) if isinstance(value, float) else value
    # Where the separator is a semicolon, a cell can also begin in the middle of ours.
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", value.replace("\0", ""))
