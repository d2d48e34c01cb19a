"""A training run on disk: one safetensors file, replaced whole at each checkpoint."""

from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from pydantic import Field
from torch import nn

from leap_core.failures import InputError
from leap_core.files import Strict
from leap_core.weights import load_weights, save_weights

CHECKPOINT = "checkpoint.safetensors"
Recipe = TypeVar("Recipe", bound=Strict)
Report = TypeVar("Report")


class History(Strict, Generic[Recipe, Report]):
    """A checkpoint's header. Each kind of training adds its format and version."""

    recipe: Recipe  # all that decides the result; a checkpoint continues only its own
    reports: list[Report] = Field(default_factory=list)


class Run(Generic[Recipe, Report]):
    """Restores the network, the optimiser and the reports, if the folder has a checkpoint."""

    def __init__(
        self,
        folder: Path,
        fresh: History[Recipe, Report],
        network: nn.Module,
        optimiser: torch.optim.Optimizer,
    ) -> None:
        self.folder, self._history = folder, fresh
        self._network, self._optimiser = network, optimiser
        self.reports = fresh.reports
        if (folder / CHECKPOINT).exists():
            try:
                self._restore(folder / CHECKPOINT)
            except InputError as error:
                raise InputError(f"{error}. Name another --run, or delete that file") from error

    def save(self) -> None:
        tensors = {f"network/{name}": value for name, value in self._network.state_dict().items()}
        for index, state in self._optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        for abandoned in self.folder.glob(f".*-{CHECKPOINT}"):  # by a kill during a save
            abandoned.unlink()
        save_weights(self.folder / CHECKPOINT, tensors, self._history)

    def _restore(self, path: Path) -> None:
        tensors, saved = load_weights(path, type(self._history))
        wanted = self._history.recipe.model_dump(mode="json")
        if differences := [
            "other data" if key == "data" else f"{key} {old}, not {wanted[key]}"
            for key, old in saved.recipe.model_dump(mode="json").items()
            if old != wanted[key]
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
        self.reports += saved.reports
