"""Has a vision-language model watch a demonstration and name its primitives."""

import json
import re
from typing import Annotated

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from leap_core.arrays import Rgb
from leap_core.chat import Chat, CutShort, Part, unfenced
from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.primitives import Kind, Primitive
from leap_core.web import ServerError
from leap_training.readers.demonstration import Demonstration
from leap_training.segments.idle import active_frames, idle_stretches

FRAMES = 8
_SIDE = 448  # px
_MAX_TOKENS = 1024
_MEANINGS = {
    Kind.GRASP: "reach the object, close on it and raise it a little",
    Kind.LIFT: "carry the held object mainly upward, to above the target",
    Kind.MOVE: "carry the held object mainly sideways, to above the target",
    Kind.PLACE: "lower the held object onto or into the target, let go and withdraw",
    Kind.INSERT: "fit the held object into a slot or gap, let go and withdraw",
    Kind.PUSH: "reach the object and slide it along without holding it",
    Kind.PULL: "reach the object's handle, take it, draw it out and let go",
    Kind.PRESS: "reach the object and press down on it",
    Kind.TWIST: "turn the grasped object about the gripper's own axis",
    Kind.TILT: "lean the held object over, as in pouring, and right it again",
    Kind.ROTATE: "reach the object and swing it about its hinge",
}
QUESTION = "\n".join(
    [
        "List, in order, the primitives that the robot performs. These are all there are:",
        *(f"- {kind.value}: {meaning}" for kind, meaning in _MEANINGS.items()),
        "Reaching for a thing belongs to the primitive that follows. Leave out wobbles, pauses and",
        "second tries. Where the pictures and the task disagree, go by the pictures.",
        "Name things in the task's own words, without articles. The target is where the object is",
        'going, from the grasp onward, or "" if it goes nowhere. Answer in JSON:',
        '{"seen": "one sentence on what happens",',
        ' "primitives": [{"kind": "grasp", "object": "pear", "target": "basket"}, ...]}',
    ]
)


class _Answer(BaseModel, extra="forbid", json_schema_serialization_defaults_required=True):
    """The schema demands every key, and a server that ignores it may leave some out."""


class _Step(_Answer):
    kind: Kind
    object: Annotated[str, Field(min_length=1, max_length=60)]
    target: Annotated[str, Field(max_length=60)] | None = ""


class _Reply(_Answer):
    seen: Annotated[str, Field(max_length=400)] = ""
    primitives: Annotated[list[_Step], Field(min_length=1, max_length=16)]


def watch(chat: Chat, shown: Demonstration) -> list[Primitive]:
    """A `TaskError` is about this episode; a server that fails ends the run, which can resume."""
    told = f"A robot arm was given this task: {json.dumps(shown.instruction)}."
    parts: list[Part] = [told]
    if shown.scene is not None:
        active = active_frames(len(shown.motion), idle_stretches(shown.motion, shown.fps))
        frames = np.unique(active[np.linspace(0, len(active) - 1, FRAMES).round().astype(int)])
        for frame, rgb in zip(frames, shown.pictures(frames.tolist()), strict=True):
            parts += [f"At {frame / shown.fps:.1f} s:", _small(rgb)]
    try:
        text = chat.ask(
            [*parts, QUESTION], _Reply.model_json_schema(mode="serialization"), _MAX_TOKENS
        )
    except CutShort as error:
        raise TaskError(FailureCode.PLANNING_FAILED, str(error)) from error
    except ServerError as error:
        raise InputError(str(error)) from error
    try:
        steps = _Reply.model_validate_json(unfenced(text)).primitives
    except ValidationError as error:
        raise _unusable(text) from error
    plan = [Primitive(step.kind, _name(step.object), _name(step.target or "")) for step in steps]
    if not all(primitive.object for primitive in plan):
        raise _unusable(text)
    return plan


def _small(rgb: Rgb) -> Rgb:
    picture = Image.fromarray(rgb)
    picture.thumbnail((_SIDE, _SIDE))
    return np.array(picture)


def _name(text: str) -> str:
    """Plain words, so that it can be written in a sequence."""
    return " ".join(re.findall(r"[\w'-]+", text.lower())).removeprefix("the ")


def _unusable(reply: str) -> TaskError:
    text = f"Its reply is no list of primitives: {reply[:200]!r}"
    return TaskError(FailureCode.PLANNING_FAILED, text)
