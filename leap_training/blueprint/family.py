"""What the trainer needs to know of a family of models, and the settings of a run."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import torch
from pydantic import Field

from leap_core.files import Strict
from leap_core.vlm.model import DEFAULT_IMAGE_SIZE, DEFAULT_MODEL
from leap_training.blueprint.rows import Row

IGNORED = -100  # the label of a position that has no loss
Method = Literal["lora", "full"]


class Recipe(Strict):
    """The numbers of a run. Each family has its own defaults, for each method."""

    learning_rate: float = Field(gt=0, le=0.1)
    batch: int = Field(ge=1, description="Examples in an update, over all processes")
    micro_batch: int = Field(default=1, ge=1, description="Examples in one pass of one process")
    epochs: float = Field(default=1, gt=0)
    updates: int = Field(default=0, ge=0, description="Overrides `epochs` unless 0")
    warmup: float = Field(default=0, ge=0, description="Updates; under 1, a share of them")
    schedule: Literal["linear", "cosine", "constant_with_warmup"] = "linear"
    weight_decay: float = Field(default=0.01, ge=0)
    beta2: float = Field(default=0.999, gt=0, lt=1)
    save_every: int = Field(default=200, ge=1, description="Updates between checkpoints")
    bf16: bool = Field(default=False, description="Where a GPU supports it")
    gradient_checkpointing: bool = False
    loader_workers: int = Field(default=0, ge=0, description="Processes that feed each GPU")
    rank: int = Field(default=16, ge=1, le=256, description="Of LoRA, whose alpha is twice this")
    dropout: float = Field(default=0, ge=0, lt=1, description="Of LoRA")
    target_modules: str = Field(default="", description="Regex for the layers that LoRA adapts")


class TrainingSettings(Strict):
    model: str = Field(default=DEFAULT_MODEL, min_length=1, description="Hub name or folder")
    method: Method | None = Field(default=None, description="None for the family's own")
    changes: dict[str, Any] = Field(default={}, description="To the family's `Recipe`")
    start_from: str = Field(default="", description="Folder of an adapter to train further")
    validation: float = Field(default=0.02, ge=0, le=0.5, description="Share of the pictures")
    keep: int = Field(default=2, ge=1, description="Checkpoints kept, the best among them")
    image_size: int = Field(
        default=DEFAULT_IMAGE_SIZE, ge=64, le=512, multiple_of=64, description="For SmolVLM2"
    )
    seed: int = Field(default=0, ge=0)


class Family(ABC):
    """Loads `model`, whose forward pass takes what `collate` gives and returns the loss."""

    RECIPES: ClassVar[dict[Method, Recipe]]  # the first is the default method
    model: torch.nn.Module
    processor: Any = None  # saved with each checkpoint, which then loads as a model

    def __init__(self, settings: TrainingSettings, method: Method, folder: Path) -> None:
        """The rows' pictures are relative to `folder`."""
        self.settings, self.method, self.folder = settings, method, folder

    @classmethod
    def learns_from(cls, row: Row) -> bool:
        return True

    def examples(self, rows: Sequence[Row]) -> Sequence[Any]:
        """The units that are shuffled and batched."""
        return rows

    @abstractmethod
    def collate(self, examples: Sequence[Any]) -> dict[str, Any]:
        """The model's arguments, with `labels` that are `IGNORED` outside the responses."""

    @abstractmethod
    def save(self, out: Path) -> None:
        """Add to `out`, which holds the weights or the adapter, what else loading needs."""
