"""A policy's training run on disk: one safetensors file, replaced whole at each checkpoint."""

from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import torch
from torch import nn

from leap_core.failures import InputError
from leap_core.files import Strict
from leap_core.primitives import Kind
from leap_core.weights import load_weights, save_weights

CHECKPOINT = "checkpoint.safetensors"
Losses = dict[Kind, float]


class Recipe(Strict):
    """All that decides the result. A checkpoint continues only its own."""

    policy: Literal["points", "images"]
    data: str  # a digest
    steps: int
    batch_size: int  # over all processes
    learning_rate: float
    held_out: float  # share of the episodes
    seed: int
    start: str = ""  # a digest of the weights that it starts from, if any


class Report(Strict):
    """The training loss since the report before, and the held-out episodes' loss now."""

    step: int
    training: Losses
    held_out: Losses

    def __str__(self) -> str:
        held_out = f", held out {fmean(self.held_out.values()):.4f}" if self.held_out else ""
        return f"loss {fmean(self.training.values()):.4f}{held_out}"


class _Header(Strict):
    format: Literal["leap_ros policy checkpoint"] = "leap_ros policy checkpoint"
    version: Literal[1] = 1
    recipe: Recipe
    reports: list[Report]


class Run:
    """Restores the network and the optimiser, if the folder has a checkpoint."""

    def __init__(
        self, folder: Path, recipe: Recipe, network: nn.Module, optimiser: torch.optim.Optimizer
    ) -> None:
        self.folder, self.recipe = folder, recipe
        self._network, self._optimiser = network, optimiser
        self.reports: list[Report] = []
        if (folder / CHECKPOINT).exists():
            try:
                self._restore(folder / CHECKPOINT)
            except InputError as error:
                raise InputError(f"{error}. Name another --run, or delete that file") from error

    @property
    def step(self) -> int:
        return self.reports[-1].step if self.reports else 0

    def save(self) -> None:
        tensors = {f"network/{name}": value for name, value in self._network.state_dict().items()}
        for index, state in self._optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        for abandoned in self.folder.glob(f".*-{CHECKPOINT}"):  # by a kill during a save
            abandoned.unlink()
        header = _Header(recipe=self.recipe, reports=self.reports)
        save_weights(self.folder / CHECKPOINT, tensors, header)

    def _restore(self, path: Path) -> None:
        tensors, header = load_weights(path, _Header)
        if differences := [
            "other data" if key == "data" else f"{key} {old}, not {getattr(self.recipe, key)}"
            for key, old in header.recipe
            if old != getattr(self.recipe, key)
        ]:
            raise InputError(f"{path} is of a run with {'; '.join(differences)}")
        parts: dict[str, dict[str, Any]] = {}
        for key, value in tensors.items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = value
        try:
            self._network.load_state_dict(parts.pop("network", {}))
        except RuntimeError as error:
            raise InputError(f"{path} is of another network") from error
        state = {int(index): values for index, values in parts.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})
        self.reports = header.reports
