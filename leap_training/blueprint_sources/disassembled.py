"""Our disassembled episodes, with their primitives put back into a blueprint's words."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from leap_core.arrays import Rgb
from leap_core.failures import InputError
from leap_core.primitives import LEAVES_THE_HAND_FULL, Kind, Primitive
from leap_core.vlm.lexicon import Act
from leap_core.vlm.steps import Step, place_wordings
from leap_training.blueprint_sources.collection import Recorded, Skipped
from leap_training.segments.folder import Outcome, read_origin, read_outcomes
from leap_training.segments.replay import original

_SHUTS = re.compile(r"\b(?:drawer|door|lid|hatch|microwave|oven|fridge)\b")


def disassembled_episodes(folder: Path) -> Iterator[Recorded | Skipped]:
    if not (source := read_origin(folder).path).exists():
        raise InputError(f"{source}, which has the pictures of {folder}, does not exist")
    return (_episode(folder, outcome) for outcome in read_outcomes(folder))


def steps_of(plan: Sequence[Primitive], instruction: str) -> list[str]:
    """A step lasts until the gripper is free again."""
    runs: list[list[Primitive]] = []
    for primitive in plan:
        last = runs[-1][-1] if runs else None
        if last and last.kind in LEAVES_THE_HAND_FULL and last.object == primitive.object:
            runs[-1].append(primitive)
        else:
            runs.append([primitive])
    return [_wording(run, instruction.lower()) for run in runs]


def _wording(run: Sequence[Primitive], instruction: str) -> str:
    last = next((primitive for primitive in run if primitive.kind is Kind.TILT), run[-1])
    kind, thing, target = last.kind, last.object, last.target
    if kind is Kind.PLACE and target:
        inside = "drawer" in target or re.search(
            rf"\bin(?:to|side)? (?:the |an? )?{re.escape(target.lower())}", instruction
        )
        return f"put the {thing} {place_wordings(Act.PUT, target)[-1 if inside else 0]}"
    if kind in (Kind.TILT, Kind.INSERT) and target:
        return str(Step(Act.POUR if kind is Kind.TILT else Act.INSERT, thing, target))
    verbs = {
        Kind.GRASP: "pick up",
        Kind.LIFT: "pick up",
        Kind.TWIST: "turn",
        Kind.PLACE: "put down",
    }
    if _SHUTS.search(thing):
        verbs |= {Kind.PULL: "open", Kind.PUSH: "close"}
        asked = set(re.findall(r"\b(?:open|close)\b", instruction.replace("shut", "close")))
        if len(asked) == 1:  # a hinge swings either way
            verbs[Kind.ROTATE] = asked.pop()
    whither = f" to the {target}" if target and kind not in verbs and kind is not Kind.PRESS else ""
    return f"{verbs.get(kind, kind.value)} the {thing}{whither}"


def _episode(folder: Path, outcome: Outcome) -> Recorded | Skipped:
    name = f"{folder}, episode {outcome.episode}"
    if outcome.discarded:
        return Skipped(name, f"it was discarded: {outcome.discarded}")
    steps = steps_of(outcome.primitives, outcome.instruction)
    return Recorded(name, outcome.instruction, steps, partial(_first_frame, folder, outcome))


def _first_frame(folder: Path, outcome: Outcome) -> Rgb:
    with original(folder, outcome) as demonstration:
        (frame,) = demonstration.pictures([0])
    return frame
