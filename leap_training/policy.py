"""Trains one of the small policies on disassembled demonstrations."""

import hashlib
import math
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch

from leap_core.contract import Contract
from leap_core.failures import InputError
from leap_core.primitives import Kind
from leap_core.weights import save_weights
from leap_training.batches import Batches
from leap_training.checkpoints import Recipe, Report
from leap_training.fitting import Lessons, fit, make_accelerator
from leap_training.point_lessons import point_episode, waypoint_loss
from leap_training.segments import Outcome, read_outcomes
from vla_executor.network import Network
from vla_executor.point_policy import PolicyHeader

RATE = 10.0  # Hz
_FEWEST_TO_SHARE = 5  # episodes of a primitive, below which none is held out for it


def train_policy(
    source: Path,
    out: Path,
    steps: int,
    batch_size: int,
    seed: int = 0,
    *,
    run: Path | None = None,
    learning_rate: float = 2e-3,
    held_out: float = 0.05,
) -> list[Report]:
    """Write the policy. The checkpoint and the curves go to `run`."""
    if out.is_dir():
        raise InputError(f"{out} is a folder; name the policy's file")
    kept = [item for item in read_outcomes(source) if not item.discarded and item.masks == "depth"]
    cells = {outcome.cell_id for outcome in kept}
    if len(cells) != 1:
        raise InputError(f"{source} must hold episodes of one cell; it has {sorted(cells)}")
    rate = min(RATE, *(outcome.fps for outcome in kept))
    accelerator, digest = make_accelerator(), hashlib.sha256()

    def batches(part: Sequence[Outcome]) -> Batches:
        episodes = [point_episode(source, outcome, rate) for outcome in part]
        for episode in episodes:
            for values in episode.values():
                digest.update(values.contiguous().numpy())
        return Batches(episodes, accelerator.device)

    taught, spared = split_episodes(kept, held_out, seed)
    training = batches(taught)
    lessons = Lessons(training, batches(spared) if spared else None, waypoint_loss)
    recipe = Recipe(
        policy="points",
        data=digest.hexdigest(),
        steps=steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        held_out=held_out,
        seed=seed,
    )
    torch.manual_seed(seed)
    network = Network()
    reports = fit(network, lessons, recipe, run or out.with_suffix(".run"), accelerator)
    if accelerator.is_main_process:
        header = PolicyHeader(
            contract=Contract(
                space="cartesian",
                gripper="1 closes",
                cameras=("scene depth",),
                rate=rate,
                cell_id=cells.pop(),
                primitives=training.kinds,
            ),
            instructions=tuple(sorted({outcome.instruction for outcome in kept})),
        )
        save_weights(out, {k: v.half() for k, v in network.state_dict().items()}, header)
    accelerator.end_training()
    return reports


def split_episodes(
    outcomes: Sequence[Outcome], share: float, seed: int
) -> tuple[list[Outcome], list[Outcome]]:
    """Those to train on and those to hold out: `share` of each primitive's, but never its last."""

    def kinds(outcome: Outcome) -> set[Kind]:
        return {primitive.kind for primitive in outcome.primitives}

    total = Counter(kind for outcome in outcomes for kind in kinds(outcome))
    wanted = Counter({k: math.ceil(share * n) for k, n in total.items() if n >= _FEWEST_TO_SHARE})
    taken: Counter[Kind] = Counter()
    spared = set()
    for outcome in random.Random(seed).sample(outcomes, len(outcomes)):
        own = kinds(outcome)
        if any(taken[k] < wanted[k] for k in own) and all(taken[k] + 1 < total[k] for k in own):
            taken.update(own)
            spared.add(outcome.episode)
    return (
        [outcome for outcome in outcomes if outcome.episode not in spared],
        [outcome for outcome in outcomes if outcome.episode in spared],
    )
