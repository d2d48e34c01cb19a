"""Trains one of the small policies on disassembled demonstrations."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from leap_core.contract import Contract
from leap_core.failures import InputError
from leap_core.weights import save_weights
from leap_training.batches import Batches
from leap_training.fitting import Lessons, fit, make_accelerator
from leap_training.image_episodes import cached_tints, image_episodes
from leap_training.image_lessons import ImageBatches, image_loss
from leap_training.point_lessons import point_episode, waypoint_loss
from leap_training.policy_runs import Recipe, Report
from leap_training.segments import Outcome, read_outcomes
from leap_training.selection import learnt_kinds, split_episodes, usable_episodes
from vla_executor.image_network import ImageNetwork
from vla_executor.image_policy import ImageHeader, image_contract
from vla_executor.network import Network
from vla_executor.point_policy import PointPolicy, PolicyHeader

RATE = 10.0  # Hz
# The default steps and batch size.
_POINTS = 30_000, 256
_IMAGES = 6_000, 256

Episodes = list[dict[str, Tensor]]


@dataclass(frozen=True)
class _Course:
    """What differs between the two policies."""

    network: nn.Module
    episodes: Episodes  # one for each outcome
    batches: Callable[[Episodes, torch.device], Any]
    loss: Callable[[Any, Any], Tensor]
    save: Callable[[Path], None]


def train_policy(
    source: Path,
    out: Path,
    steps: int | None = None,
    batch_size: int | None = None,
    seed: int = 0,
    *,
    images: bool = False,
    run: Path | None = None,
    learning_rate: float = 2e-3,
    held_out: float = 0.05,
    start_from: Path | None = None,
) -> list[Report]:
    """Write the policy. The checkpoint, the curves and any cache go to `run`."""
    if out.suffix != ".safetensors":
        raise InputError(f"the policy is a .safetensors file, which {out} is not")
    run = run or out.with_suffix(".run")
    images = images or all(
        item.discarded or item.masks != "depth" for item in read_outcomes(source)
    )
    if images and start_from:
        raise InputError("only a point policy can be trained further, and this is an image policy")
    usable = usable_episodes(source, *(("video",) if images else ()), "depth")
    taught, spared = split_episodes(usable, held_out, seed)
    for folder in (out.parent, run):  # so that neither fails once the work is done
        folder.mkdir(parents=True, exist_ok=True)
    accelerator, rate = make_accelerator(), min(RATE, *(outcome.fps for outcome in usable))
    torch.manual_seed(seed)
    if images:
        course = _image_course(source, taught, spared, rate, run / "cache")
    else:
        course = _point_course(source, taught, spared, rate, start_from)
    usual_steps, usual_size = _IMAGES if images else _POINTS
    recipe = Recipe(
        policy="images" if images else "points",
        data=episodes_digest(course.episodes),
        steps=steps or usual_steps,
        batch_size=batch_size or usual_size,
        learning_rate=learning_rate,
        held_out=held_out,
        seed=seed,
        start=hashlib.sha256(start_from.read_bytes()).hexdigest() if start_from else "",
    )
    lessons = Lessons(
        course.batches(course.episodes[: len(taught)], accelerator.device),
        course.batches(course.episodes[len(taught) :], accelerator.device) if spared else None,
        course.loss,
    )
    reports = fit(course.network, lessons, recipe, run, accelerator)
    if accelerator.is_main_process:
        course.save(out)
    accelerator.end_training()
    return reports


def _point_course(
    source: Path, taught: list[Outcome], spared: list[Outcome], rate: float, start_from: Path | None
) -> _Course:
    contract = Contract(
        space="cartesian",
        gripper="1 closes",
        cameras=("scene depth",),
        rate=rate,
        cell_id=taught[0].cell_id,
        primitives=learnt_kinds(taught),
    )
    network, instructions = Network(), _instructions(taught + spared)
    if start_from:
        earlier = PointPolicy(start_from)
        network = earlier.network.train()
        instructions = tuple(sorted({*instructions, *earlier.header.instructions}))
    header = PolicyHeader(contract=contract, instructions=instructions)

    def save(path: Path) -> None:
        save_weights(path, {k: v.half() for k, v in network.state_dict().items()}, header)

    episodes = [point_episode(source, outcome, rate) for outcome in taught + spared]
    return _Course(network, episodes, Batches, waypoint_loss, save)


def _image_course(
    source: Path, taught: list[Outcome], spared: list[Outcome], rate: float, cache: Path
) -> _Course:
    contract = image_contract(taught[0].cell_id, rate, learnt_kinds(taught))
    tints = cached_tints(source, taught + spared, contract, cache)
    episodes = image_episodes(source, taught + spared, contract, tints, cache)
    network = ImageNetwork()
    network.calibrate(
        *(torch.cat([e[k] for e in episodes[: len(taught)]]) for k in ("shapes", "state"))
    )
    header = ImageHeader(contract=contract, instructions=_instructions(taught + spared))

    def save(path: Path) -> None:
        save_weights(path, network.state_dict() | {"tints": torch.from_numpy(tints)}, header)

    return _Course(network, episodes, ImageBatches, image_loss, save)


def _instructions(outcomes: Sequence[Outcome]) -> tuple[str, ...]:
    return tuple(sorted({outcome.instruction for outcome in outcomes}))


def episodes_digest(episodes: Episodes) -> str:
    digest = hashlib.sha256()
    for episode in episodes:
        for values in episode.values():
            # Rounded, since another machine's arithmetic may differ in the last bit.
            digest.update((1e3 * values.double().sum(dim=0)).round().long().numpy().tobytes())
    return digest.hexdigest()
