"""What a visual planner's checkpoint says of its training."""

from pathlib import Path
from typing import Literal

from leap_core.files import Strict
from leap_core.weights import load_weights
from leap_planner.visual.worlds import Task
from leap_training.checkpoints import CHECKPOINT, History

Method = Literal["vprl", "vpft"]


class Recipe(Strict):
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


class VisualHistory(History[Recipe, Report]):
    format: Literal["leap_ros visual checkpoint"] = "leap_ros visual checkpoint"
    version: Literal[1] = 1


def read_history(folder: Path) -> VisualHistory:
    return load_weights(folder / CHECKPOINT, VisualHistory)[1]
