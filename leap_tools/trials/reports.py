"""Each trial's likely cause of failure and its report, made once the graphs are down."""

import shutil
from collections.abc import Callable
from pathlib import Path

from leap_core.commands import console
from leap_core.failures import InputError
from leap_core.parallel import run_jobs
from leap_tools.trials.command import Record
from leap_tools.trials.study import Study

_Job = tuple[Path, Path | None, bool]  # the bag, the page to write, and the outside verdict
_Finding = tuple[str | None, str]  # the stage and the reason


def discard_unwanted(bag: Path | None, record: Record, *, success: bool) -> Path | None:
    if bag is None or record is not Record.FAILURES or not success:
        return bag
    shutil.rmtree(bag)
    return None


def write_reports(study: Study, record: Record, workers: int) -> None:
    jobs: dict[str, _Job] = {}
    for name, trial in study.done.items():
        paged = record is Record.REPORTS or (record is Record.FAILURES and not trial.success)
        page = study.out / "reports" / f"{name}.html" if paged else None
        # A run that was broken off may have left a page that its trial's record does not name.
        reported = page and page.exists() and trial.report
        wanted = not reported if page else trial.diagnosis is None and not trial.success
        if wanted and trial.bag and (study.out / trial.bag).is_dir():
            jobs[name] = study.out / trial.bag, page, trial.achieved
    if jobs:
        console.print(f"Reading {len(jobs)} bags")
    findings = run_jobs(_make_reader, jobs.values(), max(1, min(workers, len(jobs))))
    for (name, (_, page, _)), (stage, reason) in zip(jobs.items(), findings, strict=True):
        trial = study.done[name]
        found = {"stage": None if trial.success else stage, "diagnosis": reason}
        found |= {"report": f"reports/{page.name}"} if page and page.exists() else {}
        study.save(name, trial.model_copy(update=found))


def _make_reader() -> Callable[[_Job], _Finding]:
    from leap_tools import report

    def read(job: _Job) -> _Finding:
        bag, page, achieved = job
        try:
            if page:
                diagnosis = report.write_report(bag, page, achieved=achieved)
            else:
                diagnosis = report.diagnose_bag(bag, achieved=achieved)
        except InputError as error:  # one spoilt bag must not keep the tables from being written
            return None, f"The bag cannot be read: {error}"
        return diagnosis.stage, diagnosis.reason

    return read
