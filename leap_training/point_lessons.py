"""What the point policy learns from, and how its mistakes are weighed."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from leap_training.batches import Targets
from leap_training.resampling import resample
from leap_training.segments import Outcome, Sample, samples
from vla_executor.requests import point_observation


def point_episode(folder: Path, outcome: Outcome, rate: float) -> dict[str, Tensor]:
    """What the policy would have seen at each of its steps, and the action."""
    rows = [_row(sample) for sample in samples(folder, outcome)]
    arrays = {name: torch.tensor(np.array([row[name] for row in rows], "f4")) for name in rows[0]}
    frames, waypoints, closing = resample(
        arrays["waypoint"].double().numpy(), arrays["closing"].numpy() > 0, outcome.fps, rate
    )
    actions = {
        "waypoint": torch.tensor(waypoints).float(),
        "closing": torch.tensor(closing).float(),
    }
    return {name: values[frames] for name, values in arrays.items()} | actions


def _row(sample: Sample) -> dict[str, object]:
    action = {"waypoint": sample.waypoint, "closing": sample.gripper_closing}
    return point_observation(sample.seen) | action


def waypoint_loss(outputs: tuple[Tensor, Tensor, Tensor], wanted: Targets) -> Tensor:
    """Of each sample. L1, which picks one of two good ways round where L2 would average them."""
    offsets, turns, logits = outputs
    errors = (
        (offsets - wanted.offsets).abs().mean(dim=-1) / 0.01
        + (turns - wanted.turns).abs().mean(dim=-1) / 0.05
        + binary_cross_entropy_with_logits(logits, wanted.closing, reduction="none")
    )
    # The first waypoints are the ones that run; later ones only cover for a late chunk.
    weights = 0.7 ** torch.arange(errors.shape[1], device=errors.device)
    return errors @ weights / weights.sum()
