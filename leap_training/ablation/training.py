"""Trains each variant with the shipped policy's lessons, loss and loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from rich.progress import track
from torch import Tensor

from leap_core.commands import console
from leap_core.dataset import Episode
from leap_core.failures import InputError
from leap_training.ablation.blobs import Blobs, SceneMemory
from leap_training.ablation.chooser import (
    NOTHING,
    Chooser,
    chosen_clouds,
    in_hindsight,
    train_chooser,
)
from leap_training.ablation.variants import Variant, VariantNetwork, words_of
from leap_training.batches import Batches, Targets
from leap_training.fitting import Lessons, fit, make_accelerator
from leap_training.point_lessons import point_episode, waypoint_loss
from leap_training.policy import RATE, Episodes, episodes_digest
from leap_training.policy_runs import Recipe
from leap_training.readers.demonstration import reading
from leap_training.segments import Outcome
from leap_training.segments.folder import cached_arrays, read_origin
from leap_training.segments.idle import active_frames
from leap_training.segments.replay import original
from leap_training.selection import usable_episodes
from robot_cell.sim.model import CELL_ID
from robot_cell.sim.tasks import suite_tasks
from vla_executor.network import Inputs

_BATCH_SIZE, _LEARNING_RATE = 128, 2e-3


@dataclass(frozen=True, eq=False)
class Demonstration:
    outcome: Outcome
    masked: dict[str, Tensor]
    unmasked: dict[str, Tensor]  # what replaces parts of that


@dataclass(frozen=True, eq=False)
class Trained:
    variant: Variant
    recipe: Recipe
    network: VariantNetwork
    chooser: Chooser | None


def read_demonstrations(segments: Path, cache: Path) -> list[list[Demonstration]]:
    """Those of each task of `trained`, and no others."""
    usable = usable_episodes(segments, "depth")
    if any((outcome.cell_id, outcome.fps) != (CELL_ID, RATE) for outcome in usable):
        raise InputError(f"{segments} must be of episodes from `leap-train demonstrate`")
    instructions = [task.instruction for task in suite_tasks("trained").values()]
    if missing := set(instructions) - {outcome.instruction for outcome in usable}:
        raise InputError(f'{segments} has no episode of "{min(missing)}"')
    wanted = [outcome for outcome in usable if outcome.instruction in instructions]
    shown = [_read(segments, item, cache) for item in track(wanted, "Reading", console=console)]
    return [[item for item in shown if item.outcome.instruction == text] for text in instructions]


def _read(segments: Path, outcome: Outcome, cache: Path) -> Demonstration:
    path = cache / f"{outcome.fingerprint}.npz"
    arrays = cached_arrays(path, lambda: _blobs(segments, outcome)._asdict())
    masked = point_episode(segments, outcome, RATE)
    frames = active_frames(outcome.length, outcome.idle)
    clouds, looks = (torch.from_numpy(arrays[name][frames]) for name in Blobs._fields)
    chosen = in_hindsight(masked, clouds)
    unmasked = {
        "looks": looks,
        "chosen": chosen,
        "clouds": chosen_clouds(clouds, chosen, masked["tool"]),
        "has_target": (chosen[:, 1] != NOTHING).float(),
    }
    step = torch.from_numpy(np.searchsorted(outcome.ends[:-1], frames, "right"))
    return Demonstration(outcome, masked | {"step": step}, unmasked)


def _blobs(segments: Path, outcome: Outcome) -> Blobs:
    with original(segments, outcome), reading():
        episode = Episode(read_origin(segments).path, outcome.episode)
        memory = SceneMemory(episode.record.scene_camera.camera())
        frames = list(map(memory.update, episode.scene_frames(), episode.arm_states()))
    return Blobs(*map(np.stack, zip(*frames, strict=True)))


class _WordedBatches(Batches):
    def _draw(self, index: Tensor) -> tuple[Inputs, Targets]:
        inputs, targets = super()._draw(index)
        if "chosen" in self._data:  # left where the hand was recorded, it would show the way back
            unseen = self._data["chosen"][index, 0] == NOTHING
            inputs.clouds[unseen, 0] = inputs.tool[unseen, None]
        return inputs._replace(purpose=self._data["words"][index]), targets


def episodes_for(variant: Variant, tasks: Sequence[Sequence[Demonstration]]) -> Episodes:
    episodes = []
    for item in (item for task in tasks for item in task[:: variant.stride]):
        instruction, plan = item.outcome.instruction, item.outcome.primitives
        words = torch.stack([words_of(variant, instruction, primitive) for primitive in plan])
        episode = item.masked | {"words": words[item.masked["step"]]}
        episodes.append(episode if variant.masks else episode | item.unmasked)
    return episodes


def train(variant: Variant, episodes: Episodes, steps: int, seed: int, run: Path) -> Trained:
    """Resumes. The chooser takes seconds, and is learnt anew."""
    recipe = Recipe(
        policy="points",
        data=episodes_digest(episodes),
        steps=steps,
        batch_size=_BATCH_SIZE,
        learning_rate=_LEARNING_RATE,
        held_out=0,
        seed=seed,
    )
    torch.manual_seed(seed)
    network, accelerator = VariantNetwork(variant), make_accelerator()
    lessons = Lessons(_WordedBatches(episodes, accelerator.device), None, waypoint_loss)
    fit(network, lessons, recipe, run, accelerator)
    chooser = None if variant.masks else train_chooser(episodes, seed)
    return Trained(variant, recipe, network.cpu().eval(), chooser)
