"""A run's report: one page that shows what happened, and names the likely cause of a failure."""

from pathlib import Path

from leap_tools.bags.reader import Bag
from leap_tools.bags.run import Run
from leap_tools.report.diagnosis import Diagnosis, diagnose
from leap_tools.report.page import write_page

__all__ = ["Diagnosis", "diagnose_bag", "write_report"]


def diagnose_bag(bag: Path, achieved: bool | None = None) -> Diagnosis:
    """`achieved` is the verdict from outside the loop, if there is one."""
    return diagnose(Run(Bag(bag)), achieved)


def write_report(
    bag: Path, page: Path, achieved: bool | None = None, video: Path | None = None
) -> Diagnosis:
    """The page holds the video; with `video`, that is kept as a file too."""
    run = Run(Bag(bag))
    diagnosis = diagnose(run, achieved)
    write_page(run, diagnosis, page, achieved, video)
    return diagnosis
