"""Episodes as the image policy reads them. Videos are decoded once, into a small cache."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import track
from torch import Tensor

from leap_core.arrays import Rgb
from leap_core.commands import console
from leap_core.contract import Contract
from leap_core.progress import END_STOP
from leap_training.resampling import resampled_samples
from leap_training.segments import Outcome
from leap_training.segments.folder import (
    MASKS,
    MOTION,
    Arrays,
    cached_arrays,
    digest,
    episode_folder,
)
from vla_executor.actions import no_actions, pose_numbers
from vla_executor.image_policy import CAMERAS, HOLDING, PEAK_FORCE, read_request
from vla_executor.requests import make_request
from vla_executor.tints import Labels, learn_tints

_VERSION = 1  # of the cache
_TINT_EPISODES, _TINT_STRIDE = 30, 6


def cached_tints(
    folder: Path, outcomes: Sequence[Outcome], contract: Contract, cache: Path
) -> Labels:
    """A colour table for each camera, from a few episodes of every instruction."""
    alike = groupby(
        sorted(outcomes, key=lambda o: (o.instruction, o.episode)), lambda o: o.instruction
    )
    ranked = [(rank, outcome) for _, group in alike for rank, outcome in enumerate(group)]
    chosen = [outcome for _, outcome in sorted(ranked, key=lambda pair: pair[0])][:_TINT_EPISODES]

    def learn() -> Arrays:
        frames = [frame for outcome in chosen for frame in _labelled(folder, outcome, contract)]
        return {"tints": np.array([learn_tints(f[c] for f in frames) for c in CAMERAS])}

    return cached_arrays(_cache_file(cache, folder, chosen, contract.rate), learn)["tints"]


def _labelled(
    folder: Path, outcome: Outcome, contract: Contract
) -> Iterator[dict[str, tuple[Rgb, Labels]]]:
    """Tinting a black picture shows where the masks are after the contract's resizing."""
    samples = resampled_samples(folder, outcome, contract.rate)
    for sample in islice(samples, 0, None, _TINT_STRIDE):
        assert sample.seen.pictures is not None
        scene, wrist = map(np.zeros_like, sample.seen.pictures)
        real, black = (
            make_request(contract, seen, no_actions(contract))
            for seen in (sample.seen, replace(sample.seen, pictures=(scene, wrist)))
        )
        yield {
            c: (
                real[c],
                np.select([black[c][..., 1] > 63, black[c][..., 0] > 63], [1, 2]).astype("u1"),
            )
            for c in CAMERAS
        }


def image_episodes(
    folder: Path, outcomes: Sequence[Outcome], contract: Contract, tints: Labels, cache: Path
) -> list[dict[str, Tensor]]:
    def read(outcome: Outcome) -> Arrays:
        rows = [
            read_request(make_request(contract, sample.seen, no_actions(contract)), tints)
            | {
                "step": sample.step,
                "action": np.append(
                    pose_numbers(contract, sample.waypoint), sample.gripper_closing
                ),
            }
            for sample in resampled_samples(folder, outcome, contract.rate)
        ]
        return {name: np.array([np.asarray(row[name]) for row in rows]) for name in rows[0]}

    episodes, table = [], digest(tints.tobytes())
    for outcome in track(outcomes, "Reading pictures", console=console):
        path = _cache_file(cache, folder, [outcome], contract.rate, table)
        arrays = cached_arrays(path, partial(read, outcome))
        arrays["action"] = arrays["action"].astype(np.float32)
        arrays["to_key"] = _key_frames(outcome, arrays) - np.arange(len(arrays["step"]))
        episodes.append({name: torch.from_numpy(values) for name, values in arrays.items()})
    return episodes


def _key_frames(outcome: Outcome, arrays: Arrays) -> NDArray[np.int_]:
    """For each frame, the one in which its primitive grips, lets go or presses home."""
    steps, holding = arrays["step"], arrays["contact"][:, HOLDING] > 0
    changes = np.flatnonzero(holding[1:] != holding[:-1])
    keys = np.zeros(len(steps), int)
    for step in np.unique(steps):
        frames = np.flatnonzero(steps == step)
        own, later = changes[steps[changes] == step], changes[changes > frames[-1]][:1]
        felt = frames[arrays["contact"][frames, PEAK_FORCE] > END_STOP]
        target = outcome.primitives[step].target
        if len(own):
            keys[frames] = own[np.minimum(np.searchsorted(own, frames), len(own) - 1)]
        elif not holding[frames[-1]]:
            keys[frames] = felt[0] if len(felt) else frames[-1]
        elif len(later) and outcome.primitives[steps[later[0]]].target == target:
            keys[frames] = later[0]  # a carry heads for where it will let go
        else:
            keys[frames] = frames[-1]
    return keys


def _cache_file(cache: Path, folder: Path, outcomes: Sequence[Outcome], *inputs: object) -> Path:
    """Named by the arrays too: other conventions or `--retrack` may leave an outcome as it was."""
    places = [episode_folder(folder, outcome.episode) for outcome in outcomes]
    arrays = [digest(place / MOTION, place / MASKS) for place in places]
    return cache / f"{digest(_VERSION, outcomes, arrays, *inputs)}.npz"
