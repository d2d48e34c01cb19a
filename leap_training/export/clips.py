"""An episode's primitives as clips: the requests of the live loop, and the numbers to answer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Rgb
from leap_core.canonical import Canonical
from leap_core.contract import Contract
from leap_core.failures import InputError
from leap_training.resampling import resampled_samples
from leap_training.segments import Outcome
from vla_executor.actions import Actions, encode, no_actions
from vla_executor.requests import make_request

_STATES = {"pose_opening", "pose_fingers"}
SHARD_BYTES = 100 * 2**20


@dataclass(frozen=True, eq=False)
class Clip:
    """One episode of an export."""

    source_episode: int
    prompt: str
    pictures: dict[str, list[bytes]]  # PNGs, by camera
    numbers: dict[str, NDArray[np.float32]]  # "actions", and "state" if the contract has one

    def __len__(self) -> int:
        return len(self.numbers["actions"])


def read_clips(
    folder: Path, outcome: Outcome, contract: Contract, *, overhang: int, direct: bool
) -> list[Clip]:
    """A clip for each primitive or, if `direct`, one with the whole instruction and no masks.

    `overhang` rows are added to each: the actions that came next, under the clip's last picture.
    """
    if direct and not outcome.instruction:
        raise InputError(f"episode {outcome.episode}: it has no instruction, which --direct needs")
    instruction = outcome.instruction if direct else ""
    steps: list[int] = []
    signals, waypoints, closing = [], [], []
    for sample in resampled_samples(folder, outcome, contract.rate):
        if not steps:
            waypoints.append(sample.seen.arm.reference)
        steps.append(0 if direct else sample.step)
        signals.append(_signals(replace(sample.seen, direct=instruction), contract))
        waypoints.append(sample.waypoint)
        closing.append(sample.gripper_closing)
    held = Actions(
        np.array(waypoints[1:] + waypoints[-1:] * overhang),
        np.array(closing + closing[-1:] * overhang),
    )
    actions = encode(contract, held, waypoints[0]).astype(np.float32)
    clips = []
    for _, indices in groupby(range(len(steps)), steps.__getitem__):
        own = list(indices)
        rows = [signals[index] for index in own + own[-1:] * overhang]
        numbers = {"actions": actions[own[0] : own[0] + len(rows)]}
        for state in _STATES & rows[0].keys():
            numbers["state"] = np.array([row[state] for row in rows])
        pictures: dict[str, list[bytes]] = {c: [row[c] for row in rows] for c in contract.cameras}
        clips.append(Clip(outcome.episode, rows[0]["prompt"], pictures, numbers))
    return clips


def _signals(seen: Canonical, contract: Contract) -> dict[str, Any]:
    request = make_request(contract, seen, no_actions(contract))
    return {
        signal: _png(request[key]) if signal in contract.cameras else request[key]
        for key, signal in contract.inputs.items()
    }


def _png(rgb: Rgb) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()


def colours(png: bytes) -> NDArray[np.float32]:
    """A sample of a picture's pixels from 0 to 1, as N×3×1×1."""
    bgr = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR))
    return bgr[::16, ::16, ::-1].reshape(-1, 3, 1, 1).astype(np.float32) / np.float32(255)


def shards(clips: Iterable[Clip]) -> Iterator[list[Clip]]:
    """As many clips at a time as make a file of the usual size."""
    shard, size = [], 0
    for clip in clips:
        shard.append(clip)
        size += sum(len(png) for pngs in clip.pictures.values() for png in pngs)
        if size >= SHARD_BYTES:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard
