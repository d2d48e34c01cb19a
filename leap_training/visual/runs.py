"""A training run on disk: one safetensors file, replaced whole at each checkpoint."""

from pathlib import Path
from typing import Any, Literal

import torch
from torch import nn

from leap_core.failures import InputError
from leap_core.files import Strict
from leap_core.weights import load_weights, save_weights
from leap_planner.visual.worlds import Task

CHECKPOINT = "checkpoint.safetensors"
Method = Literal["vprl", "vpft"]


class Recipe(Strict):
    """All that decides the result. A checkpoint continues only its own."""

    task: Task
    method: Method
    layouts_per_side: int
    steps: int
    stage_1_steps: int  # of those steps; 0 for VPFT
    batch_size: int
    seed: int
    excluded: int  # layouts in the files that were left out
    data: str  # a digest of the training layouts


class Report(Strict):
    """Of the actions sampled at fixed training states."""

    step: int
    cpu_seconds: float
    entropy: float  # nats, among the valid ones
    uniform_entropy: float  # of choosing evenly among the legal ones
    invalid: float
    optimal: float

    def __str__(self) -> str:
        return f"entropy {self.entropy:.2f}, invalid {self.invalid:.3f}, optimal {self.optimal:.3f}"


class History(Strict):
    format: Literal["leap_ros visual checkpoint"] = "leap_ros visual checkpoint"
    version: Literal[1] = 1
    recipe: Recipe
    reports: list[Report]


def read_history(folder: Path) -> History:
    return load_weights(folder / CHECKPOINT, History)[1]


def save_run(
    folder: Path, history: History, networks: nn.Module, optimiser: torch.optim.Optimizer
) -> None:
    tensors = {f"networks/{name}": value for name, value in networks.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    for abandoned in folder.glob(f".*-{CHECKPOINT}"):  # by a kill during a save
        abandoned.unlink()
    save_weights(folder / CHECKPOINT, tensors, history)


def restore_run(
    folder: Path, recipe: Recipe, networks: nn.Module, optimiser: torch.optim.Optimizer
) -> list[Report]:
    path, advice = folder / CHECKPOINT, "Name another --run, or delete that file"
    tensors, history = load_weights(path, History)
    if differences := [key for key, old in history.recipe if old != getattr(recipe, key)]:
        raise InputError(f"{path} is of a run that differs in {', '.join(differences)}. {advice}")
    parts: dict[str, dict[str, Any]] = {}
    for key, value in tensors.items():
        part, _, name = key.partition("/")
        parts.setdefault(part, {})[name] = value
    try:
        networks.load_state_dict(parts.pop("networks", {}))
    except RuntimeError as error:
        raise InputError(f"{path} is of another network. {advice}") from error
    state = {int(index): values for index, values in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return history.reports
