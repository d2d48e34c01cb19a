"""How the blueprint planner's questions and answers are written."""

import re
from itertools import islice, product

from leap_core.failures import FailureCode, TaskError
from leap_core.vlm.backend import Question
from leap_core.vlm.faithfulness import asked_acts, check_faithful
from leap_core.vlm.lexicon import WITH_TARGET, Act
from leap_core.vlm.model import STEP_SEPARATOR
from leap_core.vlm.names import any_of, candidate_names
from leap_core.vlm.refusals import REFUSAL_PATTERN, Refusal, raise_if_refused
from leap_core.vlm.steps import OPENINGS, Step, is_relation, place_wordings, readings
from leap_core.vlm.text import MAX_STEPS

CONTEXT = "List the robot's steps."
_GUIDE = (
    f'Answer with the steps in order, separated by "{STEP_SEPARATOR}", and nothing else. Word each '
    'like one of: "pick up the X", "put the X on the Y", "put the X in the Y", "put the X next to '
    'the Y", "insert the X into the Y", "pour the X into the Y", "close the X", "open the X", '
    '"press the X", "turn the X", "turn on the X". A put includes picking the thing up. Use the '
    "request's own names, and add no step. If it is no such task, answer one of: "
    + ", ".join(f'"{refusal.value}"' for refusal in Refusal)
)
_MAX_READINGS = 64


def blueprint_question(request: str) -> Question:
    """The prompt is short because the adapter has learnt the format."""

    draft = re.sub(r"[,.]? (?:and then|then|and) ", STEP_SEPARATOR, request)

    def is_faithful(answer: str) -> bool:
        try:
            _faithful_reading(answer.split(STEP_SEPARATOR), request)
        except TaskError:
            return False
        return True

    def is_sound(answer: str) -> bool:
        # A request that is already worded as steps, as on a replan, is not to be refused lightly.
        is_refusal = any(answer.endswith(refusal.value) for refusal in Refusal)
        return not is_faithful(draft) if is_refusal else is_faithful(answer)

    return Question(CONTEXT, request, blueprint_pattern(request), _GUIDE, draft, is_sound)


def blueprint_pattern(request: str) -> str:
    """A regex for the well-formed answers: steps in the user's verbs and names, or a refusal."""
    names = candidate_names(request)
    things = [name for name in names if not is_relation(name)]
    if not things:
        return REFUSAL_PATTERN
    asked = [Act.PUT, *asked_acts(request)]  # a put needs no verb
    forms = []
    for opening, act in OPENINGS.items():
        if any(act in acts for acts in asked) and _is_switched_as_asked(opening, request):
            places = any_of(text for name in names for text in place_wordings(act, name))
            forms.append(opening + any_of(things) + (f" {places}" if act in WITH_TARGET else ""))
    step = "|".join(forms)
    # One step over the limit, so that too long a task is refused rather than cut short.
    return f"(?:(?:{step}){STEP_SEPARATOR}){{0,{MAX_STEPS}}}(?:{step}|{REFUSAL_PATTERN})"


def read_blueprint(answer: str, request: str) -> list[tuple[str, Step]]:
    """Each step with its meaning, or a `TaskError` unless they are what `request` asks for."""
    raise_if_refused(answer, request)
    texts = answer.split(STEP_SEPARATOR)
    check_length(texts)
    return list(zip(texts, _faithful_reading(texts, request), strict=True))


def check_length(steps: list[str]) -> None:
    if len(steps) > MAX_STEPS:
        raise TaskError(
            FailureCode.BAD_INSTRUCTION, f"The task has more than {MAX_STEPS} steps; split it up."
        )


def _is_switched_as_asked(opening: str, request: str) -> bool:
    """The check of a plan's meaning does not tell "turn on" from "turn off"."""
    way = re.match("turn (on|off) ", opening)
    return not way or way[1] in re.findall(r"\w+", request)


def _faithful_reading(texts: list[str], request: str) -> tuple[Step, ...]:
    names = candidate_names(request)
    answer = STEP_SEPARATOR.join(texts)[:200]
    failure = TaskError(FailureCode.PLANNING_FAILED, f'The plan "{answer}" is malformed.')
    for steps in islice(product(*(readings(text, names) for text in texts)), _MAX_READINGS):
        try:
            check_faithful(request, steps)
        except TaskError as error:  # noqa: PERF203
            failure = error
        else:
            return steps
    raise failure
