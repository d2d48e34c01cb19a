"""A run's losses as a table and a plot."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from leap_core.files import atomic_path, write_text
from leap_core.primitives import Kind
from leap_training.policy_runs import Report


def write_curves(folder: Path, reports: Sequence[Report], *, plot: bool) -> None:
    rows = [
        f"{report.step},{kind.value},{report.training.get(kind, '')},"
        f"{report.held_out.get(kind, '')}\n"
        for report in reports
        for kind in Kind
        if kind in report.training | report.held_out
    ]
    write_text(folder / "curves.csv", "".join(["step,primitive,training,held_out\n", *rows]))
    if plot:
        _plot(folder / "curves.png", reports)


def _plot(path: Path, reports: Sequence[Report]) -> None:
    figure = Figure(figsize=(11, 4.5))
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, split in zip(panels, ("training", "held_out"), strict=True):
        for index, kind in enumerate(Kind):
            curve = {r.step: getattr(r, split)[kind] for r in reports if kind in getattr(r, split)}
            if curve:
                style = f"C{index}.{'-' if index < 10 else '--'}"  # there are ten colours
                axes.plot(list(curve), list(curve.values()), style, label=kind.value)
        axes.set(title=f"{split.replace('_', '-').capitalize()} loss", xlabel="step", yscale="log")
    panels[0].legend(ncols=2)
    with atomic_path(path) as scratch:
        figure.savefig(scratch)
