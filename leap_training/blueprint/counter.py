"""How the adapter's counter is trained: on the frozen tower's patches, from the rows' points."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch.nn import functional

from leap_core.failures import InputError
from leap_core.vlm.counter import CELLS_A_PATCH, COUNTER_FILE, Counter, CounterHeader
from leap_core.vlm.model import SmolVlm
from leap_core.weights import save_weights
from leap_training.blueprint.family import IGNORED, Family, Method, Recipe, TrainingSettings
from leap_training.blueprint.rows import Row

MAX_NAMES = 64
_BLUR = 1.0  # cells about a point that are hardly blamed for firing


class _LearningCounter(Counter):
    def forward(self, patches: torch.Tensor, labels: torch.Tensor) -> dict[str, torch.Tensor]:
        """CenterNet's focal loss. A label is 1 at a point and falls to 0 around it."""
        logits = self.logits(patches)
        belief = logits.sigmoid()
        missed = (1 - belief).square() * functional.softplus(-logits)
        invented = (1 - labels) ** 4 * belief.square() * functional.softplus(logits)
        losses = torch.where(labels == 1, missed, invented)[labels != IGNORED]
        return {"loss": losses.sum() / len(patches)}


class CounterFamily(Family):
    """The first rows that it is given decide what it counts, and what a usual picture is."""

    RECIPES: ClassVar[dict[Method, Recipe]] = {
        "full": Recipe(
            learning_rate=3e-3, batch=8, micro_batch=8, epochs=16, warmup=0.03, weight_decay=0.2,
            save_every=400,
        )
    }  # fmt: skip
    model: _LearningCounter

    def __init__(self, settings: TrainingSettings, method: Method, folder: Path) -> None:
        super().__init__(settings, method, folder)
        self._vlm = SmolVlm(settings.model)

    def examples(self, rows: Sequence[Row]) -> list[tuple[Any, list[Row]]]:
        is_first = not hasattr(self, "model")
        if is_first:
            names = tuple(sorted({row.prompt for row in rows}))
            if len(names) > MAX_NAMES:
                raise InputError(f"the rows count {len(names)} things; the limit is {MAX_NAMES}")
            self.model = _LearningCounter(CounterHeader(names=names), self._vlm.patch_width)
        pictures = defaultdict(list)
        for row in rows:
            pictures[row.image].append(row)
        cache = self._encode([first for first, *_ in pictures.values()])
        if is_first:
            self._measure(cache)
        return list(zip(cache, pictures.values(), strict=True))

    def collate(self, examples: Sequence[tuple[Any, list[Row]]]) -> dict[str, Any]:
        patches = torch.from_numpy(np.stack([cached for cached, _ in examples])).float()
        height, width = (CELLS_A_PATCH * side for side in patches.shape[1:3])
        names = self.model.header.names
        labels = torch.full((len(examples), len(names), height, width), float(IGNORED))
        for maps, (_, rows) in zip(labels, examples, strict=True):
            for row in rows:
                if row.prompt in names:
                    maps[names.index(row.prompt)] = _peaks(row.points or (), height, width)
        return {"patches": patches, "labels": labels}

    def save(self, out: Path) -> None:
        (out / "model.safetensors").unlink()
        save_weights(out / COUNTER_FILE, self.model.state_dict(), self.model.header)

    def _encode(self, rows: Sequence[Row]) -> Any:
        """Each picture's patches, once, in a file: they take 0.7 MB."""
        header = self.model.header
        columns, lines = (side // self._vlm.patch_size for side in header.size)
        shape = (len(rows), lines, columns, self._vlm.patch_width)
        with tempfile.TemporaryFile() as file:
            cache = np.memmap(file, np.float16, "w+", shape=shape)
        for index, row in enumerate(rows):
            cache[index] = self._vlm.patches(row.picture(self.folder), header.size, header.layers)
        return cache

    def _measure(self, cache: Any) -> None:
        means = torch.stack([torch.from_numpy(p).float().mean(dim=(0, 1)) for p in cache])
        self.model.usual = means.mean(dim=0)
        self.model.spread = torch.from_numpy(cache[:64]).float().std(dim=(0, 1, 2)) + 1e-4
        self.model.reach = self.model.strangeness(means).max()


def _peaks(points: Sequence[tuple[float, float]], height: int, width: int) -> torch.Tensor:
    peaks = torch.zeros(height, width)
    for x, y in points:
        across = torch.arange(width) - min(int(x * width), width - 1)
        down = torch.arange(height) - min(int(y * height), height - 1)
        peaks = peaks.maximum((-(across**2 + down[:, None] ** 2) / (2 * _BLUR**2)).exp())
    return peaks
