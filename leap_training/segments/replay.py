"""Plays a disassembled episode back as a policy, or the rules, would have seen it."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from pathlib import Path

import numpy as np

from leap_core import regions
from leap_core.arrays import Pose, Rgb
from leap_core.canonical import Canonical
from leap_core.failures import InputError
from leap_core.progress import Progress
from leap_training.readers import open_source
from leap_training.readers.demonstration import (
    SENSES,
    Demonstration,
    EpisodeError,
    Motion,
    Source,
    reading,
)
from leap_training.segments.edits import Correction, read_corrections
from leap_training.segments.folder import (
    CORRECTIONS,
    MASKS,
    MOTION,
    ORIGIN,
    Origin,
    Outcome,
    episode_folder,
    load_arrays,
    read_origin,
    read_outcomes,
)
from leap_training.segments.idle import active_frames
from leap_training.segments.masks import Masks
from primitive_assembler.recording import Recording

_NOWHERE = np.zeros((1, 3))  # without depth, a thing's shift stays zero


@dataclass(frozen=True, eq=False)
class Sample:
    """What a policy would have been told at one frame, and what the demonstrator did next."""

    frame: int  # in the source
    step: int  # which of the episode's primitives
    seen: Canonical
    waypoint: Pose
    gripper_closing: bool


def samples(folder: Path, outcome: Outcome, *, pictures: bool = False) -> Iterator[Sample]:
    """Each frame of a kept episode, but for the idle ones. Only `pictures` need the source."""
    if outcome.discarded:
        raise InputError(f"episode {outcome.episode} was discarded: {outcome.discarded}")
    motion, masks = _load(folder, outcome, patches=pictures)
    if not pictures:
        yield from replay(outcome, motion, masks)
        return
    with original(folder, outcome) as demonstration:
        yield from replay(outcome, motion, masks, demonstration)


@contextmanager
def original(folder: Path, outcome: Outcome) -> Iterator[Demonstration]:
    """The source's episode. If it has changed, or the block cannot read it, an `InputError`."""
    origin = read_origin(folder)
    source = _open(origin, (folder / ORIGIN).stat().st_mtime_ns)
    try:
        with reading():
            demonstration = source.read(outcome.episode)
        if demonstration.fingerprint != outcome.fingerprint:
            raise EpisodeError("It has changed, so disassemble again.")
        yield demonstration
    except EpisodeError as error:
        raise InputError(f"episode {outcome.episode} of {origin.path}: {error}") from error


def replay(
    outcome: Outcome, motion: Motion, masks: Masks, filmed: Demonstration | None = None
) -> Iterator[Sample]:
    active = active_frames(len(motion), outcome.idle).tolist()
    pictures = _pictures(filmed, active) if filmed else repeat(None)
    switches, running = outcome.ends[: len(outcome.primitives) - 1], -1
    wanted = set(active)
    following = [*(primitive.kind for primitive in outcome.primitives[1:]), None]
    for frame in range(len(motion)):
        step, arm = bisect_right(switches, frame), motion.arm(frame)
        primitive = outcome.primitives[step]
        thing = masks.track(frame, primitive.object)
        points = thing.points if len(thing.points) else _NOWHERE
        if step != running:
            progress, running = Progress(arm, points), step
        else:
            progress.update(arm, points)
        if frame in wanted:
            target = masks.track(frame, primitive.target) if primitive.target else None
            seen = Canonical(
                primitive.kind,
                arm,
                thing,
                target,
                copy(progress),
                next(pictures),
                following=following[step],
            )
            yield Sample(
                frame, step, seen, motion.waypoint[frame], bool(motion.next_closing[frame])
            )


def recordings(folder: Path) -> Iterator[tuple[Outcome, Recording]]:
    """What the rules read of each episode that has a sequence, unless the user discarded it.

    The corrections count as the file has them now, whether or not they have been through a run.
    """
    corrections = read_corrections(folder / CORRECTIONS)
    for outcome in read_outcomes(folder):
        fix = corrections.get(outcome.episode, Correction())
        plan = fix.sequence or outcome.primitives
        if not plan or not outcome.length or fix.discard:
            continue
        usable = fix.fits(plan, outcome.length)
        changes = {"primitives": plan, "corrected": usable}
        if usable:
            changes |= {"ends": fix.ends, "discarded": ""}
        signals = recording_of(*_load(folder, outcome, patches=False))
        yield outcome.model_copy(update=changes), signals


def recording_of(motion: Motion, masks: Masks) -> Recording:
    """Only what was measured: the rules draw their own conclusions from the rest."""
    sensed = {name: getattr(motion, name) for name in np.array(SENSES)[motion.sensed].tolist()}
    clouds = {
        name: masks.points(name).astype(float) for name in masks.names if masks.kind == "depth"
    }
    return Recording(
        time=motion.time,
        tool=motion.tool,
        middles={name: np.array([*map(regions.centre, cloud)]) for name, cloud in clouds.items()},
        outlines={name: cloud[-1] for name, cloud in clouds.items()},
        **sensed,
    )


def _load(folder: Path, outcome: Outcome, *, patches: bool) -> tuple[Motion, Masks]:
    place = episode_folder(folder, outcome.episode)
    arrays, masks = load_arrays(place / MOTION), Masks.none("", [], "There are none.")
    if outcome.masks != "none":
        masks = Masks.load(place / MASKS, patches=patches)
    stale = outcome.masks != "none" and masks.stamp != outcome.masks_key
    if str(arrays.pop("fingerprint")) != outcome.fingerprint or stale:
        raise InputError(f"{place} is from a run that did not finish, so disassemble again")
    return Motion(**arrays), masks


def _pictures(filmed: Demonstration, frames: list[int]) -> Iterator[tuple[Rgb, Rgb]]:
    scenes = filmed.pictures(frames)
    if filmed.wrist is None:
        return ((scene, np.zeros_like(scene)) for scene in scenes)
    return zip(scenes, filmed.pictures(frames, wrist=True), strict=True)


@lru_cache(maxsize=1)
def _open(origin: Origin, _written: int) -> Source:
    """Each disassembly writes its origin again, and the source may have changed before it."""
    return open_source(origin.path, origin.conventions)
