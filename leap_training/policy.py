"""Trains the small policy on disassembled demonstrations."""

from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from rich.progress import track
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from leap_core.commands import console
from leap_core.contract import Contract
from leap_core.failures import InputError
from leap_core.files import read_yaml
from leap_core.weights import save_weights
from leap_training.batches import Batches, Targets
from leap_training.segments import Outcome, samples_path
from vla_executor.network import HORIZON, Network
from vla_executor.point_policy import PolicyHeader


def train_policy(source: Path, out: Path, steps: int, batch_size: int, seed: int) -> float:
    """Write the policy, and return its loss over the last hundred steps."""
    outcomes = [read_yaml(path, Outcome) for path in sorted(source.glob("episode_*.json"))]
    kept = [outcome for outcome in outcomes if not outcome.discarded]
    setups = {(outcome.cell_id, outcome.fps) for outcome in kept}
    if len(setups) != 1:
        raise InputError(
            f"{source} must hold episodes of one cell and rate; it has {sorted(setups)}"
        )
    accelerator = Accelerator()
    torch.set_float32_matmul_precision("high")
    set_seed(seed, device_specific=True)
    batches = Batches([samples_path(source, item.episode) for item in kept], accelerator.device)
    network = Network().to(accelerator.device)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, steps, pct_start=0.05)
    model, optimiser = accelerator.prepare(network, optimiser)
    losses, stream = [], batches.stream(batch_size)
    for _ in track(
        range(steps), "Training", console=console, disable=not accelerator.is_main_process
    ):
        inputs, targets = next(stream)
        loss = _loss(Targets(*model(inputs)), targets)
        optimiser.zero_grad()
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.detach())
    if accelerator.is_main_process:
        cell_id, fps = setups.pop()
        header = PolicyHeader(
            contract=Contract(
                space="cartesian",
                gripper="1 closes",
                cameras=("scene depth",),
                rate=fps,
                cell_id=cell_id,
                primitives=batches.kinds,
            ),
            instructions=tuple(sorted({outcome.instruction for outcome in kept})),
        )
        save_weights(out, {k: v.half() for k, v in network.state_dict().items()}, header)
    return float(torch.stack(losses[-100:]).mean())


def _loss(predicted: Targets, wanted: Targets) -> Tensor:
    """L1, which picks one of two good ways round where L2 would average them."""
    errors = (
        (predicted.offsets - wanted.offsets).abs().mean(dim=-1) / 0.01
        + (predicted.turns - wanted.turns).abs().mean(dim=-1) / 0.05
        + binary_cross_entropy_with_logits(predicted.closing, wanted.closing, reduction="none")
    )
    # The first waypoints are the ones that run; later ones only cover for a late chunk.
    weights = 0.7 ** torch.arange(HORIZON, device=errors.device)
    return (errors @ weights).mean() / weights.sum()
