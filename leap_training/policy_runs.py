"""What a policy's checkpoint says of its training."""

from statistics import fmean
from typing import Literal

from leap_core.files import Strict
from leap_core.primitives import Kind
from leap_training.checkpoints import History

Losses = dict[Kind, float]


class Recipe(Strict):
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


class PolicyHistory(History[Recipe, Report]):
    format: Literal["leap_ros policy checkpoint"] = "leap_ros policy checkpoint"
    version: Literal[1] = 1
