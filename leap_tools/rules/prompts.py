"""What a language model is told when it writes a rule."""

import numpy as np

from leap_core.primitives import Kind
from leap_tools.rules.examples import Example
from primitive_assembler.rule_operators import FUNCTIONS, SIGNALS

_CLEAR = "and the hand has withdrawn 7 cm"
_ARRIVED = "the held object has come within about 2 cm of being right above the target"
_ENDINGS = {
    Kind.GRASP: "the object is held and has risen 2.5 cm; if a twist, pull or rotate comes next "
    "nothing is lifted, and it is over once the holding hand begins to turn or move",
    Kind.LIFT: f"{_ARRIVED}; without a target, it has risen another 5 cm",
    Kind.MOVE: _ARRIVED,
    Kind.PLACE: f"the object has been let go on the target, {_CLEAR}",
    Kind.INSERT: f"the object has been let go in the target, {_CLEAR}",
    Kind.PUSH: f"the object has been slid against its end stop, felt as 8 N or more, {_CLEAR}",
    Kind.PRESS: f"the hand has pressed down with 6 N or more, {_CLEAR}",
    Kind.PULL: f"the object has been gripped, drawn 4 cm or more and let go, {_CLEAR}",
    Kind.TWIST: f"the held object has been turned by 0.35 rad or more and let go, {_CLEAR}",
    Kind.ROTATE: f"the object has been gripped, swung about its hinge and let go, {_CLEAR}",
    Kind.TILT: "the held object has leant by 0.6 rad or more, and is back within 0.17 rad",
}
_LANGUAGE = """\
Write the rule that tells a robot arm when one motion primitive is over. The same rule cuts \
recorded demonstrations and switches primitives live, at any frame rate.

A rule is a Python function of `w`, the signals at one moment, that returns a flag. Use only: \
NAME = number thresholds in SI units outside functions, helper functions, assignments, if/else, \
return, + - * /, comparisons, and/or/not, and what is listed below. There are no imports, loops, \
lists, indexing, methods or other built-ins. Vectors can be added and subtracted.

Signals:
{signals}

Functions; all that look back stop at the primitive's start:
{functions}

People tremble, pause, miss a grasp and grip again. None of that may end a primitive, so ask for \
something that has happened, never for stillness alone.

A rule for another motion, to show the form:
```python
SHAKEN = 0.03  # m

def shake(w):
    since_grip = w.position - at(began(w.holding), w.position)
    return ever(w.holding and flat(since_grip) > SHAKEN) and lasted(not w.holding) > 0.2
```"""


def request(kind: Kind, accepted: str) -> str:
    language = _LANGUAGE.format(
        signals="\n".join(f"w.{name} ({sort}): {text}" for name, (sort, text) in SIGNALS.items()),
        functions="\n".join(f"{forms}: {text}" for forms, text in FUNCTIONS.items()),
    )
    given = f"\n\nYou may use this code without repeating it:\n```python\n{accepted}```"
    return (
        f"{language}{given if accepted else ''}\n\n"
        f"A {kind.value} is over when {_ENDINGS[kind]}. "
        f"Answer with one Python code block that defines `{kind.value}(w)`."
    )


def feedback(attempt: int, code: str, problems: list[str]) -> str:
    listed = "\n".join(f"- {problem}" for problem in problems)
    return f"\nAttempt {attempt} was refused:\n```python\n{code}\n```\n{listed}\nCorrect it."


def excerpt(example: Example) -> str:
    """The signals around the true end, from which thresholds can be read."""
    search = example.search
    recording, frames = search.recording, search.frames_from(example.start)
    if not len(frames):
        return ""
    times = example.end + np.array([-np.inf, -1.0, -0.5, -0.2, 0.0, 0.2])
    shown = np.unique(frames[recording.time[frames].searchsorted(times).clip(max=len(frames) - 1)])
    signals = search.signals(example.index, shown, frames[0])
    names = [
        n for n in ("position", "closing", "holding", "force", "object", "target") if n in signals
    ]
    rows = zip(recording.time[shown], *(signals[name]() for name in names), strict=True)
    table = "\n".join(" | ".join(str(np.round(1.0 * v, 3).tolist()) for v in row) for row in rows)
    return (
        f"In {example.name} it should end at {example.end:.2f} s; w.next is "
        f'"{signals["next"]()}". From its start:\n{" | ".join(["s", *names])}\n{table}'
    )
