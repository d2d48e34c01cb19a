"""VPRL (random walks, then GRPO) and the VPFT baseline (shortest paths)."""

import copy
import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from leap_core.failures import InputError
from leap_planner.visual.planner import VisualPlanner
from leap_planner.visual.worlds import Grids, Task
from leap_training.checkpoints import Run
from leap_training.visual.exploration import probe
from leap_training.visual.layouts import FIRST_TRAINING_SEED, TRAINED_SIDES, training_layouts
from leap_training.visual.objectives import grpo_loss, imitation_loss
from leap_training.visual.runs import Method, Recipe, Report, VisualHistory
from leap_training.visual.tokens import TokenCache, train_tokenizer
from leap_training.visual.walks import random_step, random_walks, shortest_paths

REPORT_EVERY = 100
_IMITATION_RATE, _GRPO_RATE = 5e-3, 2e-3
_PROBED_STATES = 96


def digest(layouts: Sequence[Grids]) -> str:
    return hashlib.sha256(b"".join(grids.tobytes() for grids in layouts)).hexdigest()[:16]


@contextmanager
def _without_denormals() -> Iterator[None]:
    """A confident model's probabilities are full of them, and they are slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_without_denormals()
def train(
    task: Task,
    out: Path,
    run: Path,
    *,
    method: Method,
    layouts_per_side: int,
    steps: int,
    stage_1_steps: int,
    batch_size: int,
    seed: int,
    excluded: Sequence[Grids] = (),
    on_report: Callable[[Report], object] = lambda _: None,
) -> Report:
    """Continues from the checkpoint in `run`, with the result of an uninterrupted run."""
    if method == "vprl" and not 0 < stage_1_steps < steps:
        raise InputError(f"{stage_1_steps} steps of stage 1 must be only a part of all {steps}")
    layouts = [
        training_layouts(task, side, layouts_per_side, seed, excluded)
        for side in TRAINED_SIDES[task]
    ]
    recipe = Recipe(
        task=task,
        method=method,
        layouts_per_side=layouts_per_side,
        steps=steps,
        stage_1_steps=stage_1_steps if method == "vprl" else 0,
        batch_size=batch_size,
        seed=seed,
        excluded=len(excluded),
        data=digest(layouts),
    )
    trainer = _Trainer(recipe, layouts)
    stored = Run(run, VisualHistory(recipe=recipe), trainer.networks, trainer.optimiser)
    reports = stored.reports
    done, spent = (reports[-1].step, reports[-1].cpu_seconds) if reports else (0, 0.0)
    started = time.process_time() - spent
    for step in range(done + 1, steps + 1):
        trainer.update(step)
        if step % REPORT_EVERY == 0 or step in (recipe.stage_1_steps, steps):
            measured = probe(trainer.planner.model, trainer.cache, trainer.probed)
            reports.append(Report(step=step, cpu_seconds=time.process_time() - started, **measured))
            stored.save()
            on_report(reports[-1])
    trainer.planner.save(out, recipe.model_dump(mode="json"))
    return reports[-1]


class _Trainer:
    def __init__(self, recipe: Recipe, layouts: Sequence[Grids]) -> None:
        self._recipe = recipe
        torch.manual_seed(recipe.seed)
        self.planner = VisualPlanner(recipe.task, train_tokenizer(recipe.task))
        self.cache = TokenCache(recipe.task, self.planner.tokenizer)
        self._reference = copy.deepcopy(self.planner.model)
        self.networks = nn.ModuleList([self.planner, self._reference])
        parameters = self.planner.model.parameters()
        self.optimiser = torch.optim.Adam(parameters, betas=(0.9, 0.99), fused=True)
        random = self._random(0)
        self.probed = random.choice(random_walks(layouts[-1][:1000], random), _PROBED_STATES)
        if recipe.method == "vprl":
            self._walks = [random_walks(grids, random) for grids in layouts]
        else:
            self._paths = [np.stack(shortest_paths(grids, random), 1) for grids in layouts]

    def update(self, step: int) -> None:
        """Steps count from 1. Each has its own seed, so that resuming changes nothing."""
        recipe, model = self._recipe, self.planner.model
        if step == recipe.stage_1_steps + 1:
            self._reference.load_state_dict(model.state_dict())
            self.optimiser.state.clear()
        self.optimiser.param_groups[0]["lr"] = self._rate(step)
        self.optimiser.zero_grad()
        self._loss(step).backward()
        if nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            self.optimiser.step()

    def _loss(self, step: int) -> Tensor:
        recipe, model, random = self._recipe, self.planner.model, self._random(step)
        side = step % len(TRAINED_SIDES[recipe.task])  # a batch is of one size
        if recipe.method == "vpft":
            before, after = random.choice(self._paths[side], recipe.batch_size).swapaxes(0, 1)
        else:
            before = random.choice(self._walks[side], recipe.batch_size)
            if step > recipe.stage_1_steps:
                return grpo_loss(model, self._reference, self.cache, before, random)
            after = random_step(before, random)
        return imitation_loss(model, self.cache.encode(before), self.cache.encode(after))

    def _rate(self, step: int) -> float:
        """Within each stage: a short rise, level until halfway, then down to nothing."""
        first, length = self._recipe.stage_1_steps, self._recipe.steps
        peak = _IMITATION_RATE
        if step <= first:
            length = first
        elif first:
            peak, step, length = _GRPO_RATE, step - first, length - first
        return peak * min(step / 30, 1, 2 * (length + 1 - step) / length)

    def _random(self, step: int) -> np.random.Generator:
        return np.random.default_rng([FIRST_TRAINING_SEED + self._recipe.seed, 0, step])
