"""How much a model still explores: the entropy of its sampled actions, and a plot of it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from scipy.special import entr

from leap_core.failures import InputError
from leap_core.files import atomic_path
from leap_planner.visual.model import FrameModel
from leap_planner.visual.parser import judge
from leap_planner.visual.worlds import Action, Grids, successors
from leap_training.visual.progress import INVALID, OPTIMAL, rewards
from leap_training.visual.runs import VisualHistory
from leap_training.visual.tokens import TokenCache

_SAMPLES = 48


@torch.no_grad()
def probe(model: FrameModel, cache: TokenCache, states: Grids) -> dict[str, float]:
    frames = cache.encode(states)
    draws = 1 - np.random.default_rng(0).random((len(states), _SAMPLES, states[0].size), np.float32)
    samples = model.generate(model.read(frames), frames, torch.from_numpy(draws))
    before, after = states.repeat(_SAMPLES, 0), cache.read(samples.flatten(0, 1))
    verdicts = judge(before, after)
    earned = rewards(before, after, verdicts)
    counts = (verdicts.reshape(-1, _SAMPLES, 1) == np.arange(len(Action))).sum(1)
    return {
        "entropy": float(entr(counts / counts.sum(1, keepdims=True).clip(1)).sum(1).mean()),
        "uniform_entropy": float(np.log(successors(states)[1].sum(1)).mean()),
        "invalid": float((earned == INVALID).mean()),
        "optimal": float((earned == OPTIMAL).mean()),
    }


def plot(path: Path, histories: Sequence[VisualHistory]) -> None:
    """A column for each task."""
    tasks = list(dict.fromkeys(history.recipe.task for history in histories))
    figure = Figure(figsize=(3.6 * len(tasks), 6), layout="constrained")
    if path.suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise InputError(f"{path} must end in a picture's suffix, such as .png")
    panels = figure.subplots(3, len(tasks), sharex="col", sharey="row", squeeze=False)
    labels = {"entropy": "entropy (nats)", "invalid": "invalid share", "optimal": "optimal share"}
    for task, column in zip(tasks, panels.T, strict=True):
        runs = [history for history in histories if history.recipe.task is task]
        for axes, key in zip(column, labels, strict=True):
            for run in runs:
                curve = {report.step: getattr(report, key) for report in run.reports}
                (line,) = axes.plot(list(curve), list(curve.values()))
                line.set_label(run.recipe.method.upper())
                if run.recipe.stage_1_steps:
                    axes.axvspan(0, run.recipe.stage_1_steps, color="0.92", label="VPRL's stage 1")
        column[0].axhline(runs[0].reports[0].uniform_entropy, c="0.4", ls=":", label="uniform")
        column[0].set_title(task.value)
        column[-1].set_xlabel("update")
    for axes, label in zip(panels[:, 0], labels.values(), strict=True):
        axes.set_ylabel(label)
    panels[0, 0].legend()
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=90)
