"""How the blueprint planner's questions and answers are written."""

import re
from collections.abc import Sequence
from itertools import islice, product

from leap_core.failures import FailureCode, TaskError
from leap_core.vlm.backend import Question
from leap_core.vlm.faithfulness import Step, check_faithful, check_gripper
from leap_core.vlm.lexicon import Act
from leap_core.vlm.model import STEP_SEPARATOR
from leap_core.vlm.names import any_of, candidate_names, is_relation
from leap_core.vlm.refusals import REFUSAL_PATTERN, raise_if_refused
from leap_core.vlm.text import MAX_STEPS

_OPENINGS = {"pick up the ": Act.TAKE, "close the ": Act.CLOSE, "open the ": Act.OPEN}
_MAX_READINGS = 64


def blueprint_question(instruction: str) -> Question:
    """The prompt is short because the adapter has learnt the format."""
    return Question(
        "List the robot's steps for this task.", instruction, blueprint_pattern(instruction)
    )


def blueprint_pattern(instruction: str) -> str:
    """A regex for the well-formed answers: steps named in the user's words, or a refusal."""
    names = candidate_names(instruction)
    things = [name for name in names if not is_relation(name)]
    if not things:
        return REFUSAL_PATTERN
    places = any_of(wording for name in names for wording in _place_wordings(name))
    step = f"{any_of(_OPENINGS)}{any_of(things)}|put the {any_of(things)} {places}"
    # One step over the limit, so that too long a task is refused rather than cut short.
    return f"(?:(?:{step}){STEP_SEPARATOR}){{0,{MAX_STEPS}}}(?:{step}|{REFUSAL_PATTERN})"


def read_blueprint(answer: str, instruction: str) -> list[str]:
    """The steps of an answer, or a `TaskError` unless they are what `instruction` asks for."""
    raise_if_refused(answer, instruction)
    steps = answer.split(STEP_SEPARATOR)
    if len(steps) > MAX_STEPS:
        raise TaskError(
            FailureCode.BAD_INSTRUCTION, f"The task has more than {MAX_STEPS} steps; split it up."
        )
    names = candidate_names(instruction)
    failure = TaskError(FailureCode.PLANNING_FAILED, f'The plan "{answer}" is malformed.')
    for reading in islice(product(*(_readings(step, names) for step in steps)), _MAX_READINGS):
        try:
            check_faithful(instruction, reading)
        except TaskError as error:  # noqa: PERF203
            failure = error
        else:
            check_gripper(reading)
            return steps
    raise failure


def _place_wordings(name: str) -> list[str]:
    if is_relation(name):
        return [name]
    if re.match("(?:left|right) of ", name):
        return [f"to the {name}"]
    return [f"in {name}"] if name.startswith("front of ") else [f"on the {name}", f"in the {name}"]


def _readings(step: str, names: Sequence[str]) -> list[Step]:
    """A step such as "put the cup on the left on the plate" splits in more than one way."""
    readings = []
    for name in names:
        readings += [Step(act, name) for start, act in _OPENINGS.items() if step == start + name]
        if step.startswith(start := f"put the {name} "):
            rest = step.removeprefix(start)
            readings += [Step(Act.PUT, name, t) for t in names if rest in _place_wordings(t)]
    return readings
