"""The training loop of both policies, on Accelerate: one process or many, and resumable."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from leap_core.commands import console
from leap_core.failures import InputError
from leap_core.primitives import Kind
from leap_training.checkpoints import Run
from leap_training.curves import write_curves
from leap_training.policy_runs import Losses, PolicyHistory, Recipe, Report

_PERIOD = 256  # steps between checkpoints
_HELD_OUT_SAMPLES = 2048
_WARM_UP = 0.05  # of the steps


class Source(Protocol):
    def stream(self, size: int) -> Iterator[tuple[Any, Any]]:
        """Inputs, whose `kind` indexes Kind, and targets. Draws only on torch's global seed."""


@dataclass(frozen=True)
class Lessons:
    training: Source
    held_out: Source | None
    loss: Callable[[Any, Any], Tensor]  # of each sample, from the network's outputs and the targets


def make_accelerator() -> Accelerator:
    # Unless it is told that they are on CPUs, launched processes would each train alone.
    return Accelerator(cpu=not torch.accelerator.is_available())


def fit(
    network: nn.Module, lessons: Lessons, recipe: Recipe, folder: Path, accelerator: Accelerator
) -> list[Report]:
    """Train `network` in place, from the checkpoint in `folder` if there is one."""
    if recipe.batch_size % accelerator.num_processes:
        raise InputError(
            f"{accelerator.num_processes} processes cannot share a batch of {recipe.batch_size}"
        )
    size = recipe.batch_size // accelerator.num_processes
    torch.set_float32_matmul_precision("high")
    network.to(accelerator.device)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    run = Run(folder, PolicyHistory(recipe=recipe), network, optimiser)
    done = run.reports[-1].step if run.reports else 0
    _check_agreement(done, recipe, folder, accelerator)
    if done and accelerator.is_main_process:
        state = "had already finished" if done == recipe.steps else "resumes"
        console.print(f"The run in {folder} {state} at step {done}")
    model, stepper = accelerator.prepare(network, optimiser)
    period = min(_PERIOD, math.ceil(recipe.steps / 4))
    held_out = []
    if lessons.held_out and accelerator.is_main_process:
        _seed(recipe.seed)
        count = min(math.ceil(_HELD_OUT_SAMPLES / size), math.ceil(period / 4))
        held_out = list(islice(lessons.held_out.stream(size), count))
    while done < recipe.steps:
        # Each period has its own seed, so a resumed run draws what an unbroken one would have.
        _seed(recipe.seed, done + 1, accelerator.process_index)
        steps = range(done, min(done + period, recipe.steps))
        tally = _Tally(accelerator.device)
        for step, (inputs, targets) in zip(steps, lessons.training.stream(size), strict=False):
            for group in optimiser.param_groups:
                group["lr"] = recipe.learning_rate * _schedule(step / recipe.steps)
            losses = lessons.loss(model(inputs), targets)
            stepper.zero_grad()
            accelerator.backward(losses.mean())
            accelerator.clip_grad_norm_(model.parameters(), 1.0)
            stepper.step()
            tally.add(inputs.kind, losses)
        tally.sums = accelerator.reduce(tally.sums, "sum")
        if not tally.sums.isfinite().all():
            raise InputError(
                f"the loss was not finite by step {steps.stop}: lower the learning rate"
            )
        done = steps.stop
        examined = _examine(network, lessons, held_out, accelerator.device)
        run.reports.append(Report(step=done, training=tally.means(), held_out=examined))
        if accelerator.is_main_process:
            run.save()
            write_curves(folder, run.reports, plot=done in (period, recipe.steps))
            console.print(f"Step {done} of {recipe.steps}: {run.reports[-1]}")
    return run.reports


class _Tally:
    """Losses by primitive. It stays on the device, so that no step waits for it."""

    def __init__(self, device: torch.device) -> None:
        self.sums = torch.zeros(2, len(Kind), device=device)

    def add(self, kinds: Tensor, losses: Tensor) -> None:
        self.sums.index_add_(1, kinds, torch.stack([losses.detach(), torch.ones_like(losses)]))

    def means(self) -> Losses:
        pairs = zip(Kind, *self.sums.tolist(), strict=True)
        return {kind: total / count for kind, total, count in pairs if count}


@torch.no_grad()
def _examine(
    network: nn.Module, lessons: Lessons, batches: list[tuple[Any, Any]], device: torch.device
) -> Losses:
    tally = _Tally(device)
    network.eval()
    for inputs, targets in batches:
        tally.add(inputs.kind, lessons.loss(network(inputs), targets))
    network.train()
    return tally.means()


def _schedule(progress: float) -> float:
    rising, falling = 0.04 + progress / _WARM_UP, (1 + math.cos(math.pi * progress)) / 2
    return min(rising, falling)


def _seed(*parts: int) -> None:
    torch.manual_seed(int(np.random.SeedSequence(parts).generate_state(1)[0]))


def _check_agreement(done: int, recipe: Recipe, folder: Path, accelerator: Accelerator) -> None:
    mine = torch.tensor([[done, int(recipe.data[:7], 16)]], device=accelerator.device)
    if (accelerator.gather(mine) != mine).any():
        raise InputError(f"every machine must see the same segments and the same {folder}")
