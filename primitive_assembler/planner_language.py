"""How the primitive planner's questions and answers are written."""

import re
from collections.abc import Sequence
from itertools import groupby

from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Kind, Primitive
from leap_core.vlm.backend import Question
from leap_core.vlm.faithfulness import Step, check_faithful, check_gripper
from leap_core.vlm.lexicon import Act
from leap_core.vlm.model import STEP_SEPARATOR
from leap_core.vlm.names import any_of, candidate_names, is_relation
from leap_core.vlm.refusals import REFUSAL_PATTERN, raise_if_refused
from primitive_assembler.library import Entry

# The sequences that the model may choose for one step, and what each achieves.
_SEQUENCES = {
    "grasp": Act.TAKE,
    "grasp move place": Act.PUT,
    "grasp lift place": Act.PUT,
    "push": Act.CLOSE,
    "pull": Act.OPEN,
}


def spell(primitives: Sequence[Primitive]) -> str:
    """Primitives as the model writes them: "grasp move place: sponge, plate"."""
    return STEP_SEPARATOR.join(
        f"{' '.join(p.kind.value for p in run)}: {', '.join(filter(None, names))}"
        for names, run in groupby(primitives, lambda p: (p.object, p.target))
    )


def primitive_question(step: str, examples: Sequence[Entry]) -> Question:
    """Examples are sorted so that steps which retrieve the same ones share a cached prefix."""
    lines = sorted(f"{instruction} = {spell(plan)}" for instruction, plan in examples)
    return Question(
        "\n".join(["Give the primitives, as in:", *lines]), step, primitive_pattern(step, examples)
    )


def primitive_pattern(step: str, examples: Sequence[Entry] = ()) -> str:
    """A regex for the well-formed answers: a sequence named in the step's words, or a refusal.

    A put must carry its object as the nearest of `examples` that is a put did: the model alone
    chooses poorly between move and lift.
    """
    shown = (" ".join(p.kind.value for p in plan) for _, plan in examples)
    carry = next((kinds for kinds in shown if _SEQUENCES.get(kinds) is Act.PUT), None)
    names = candidate_names(step)
    things = [name for name in names if not is_relation(name)]
    if not things:
        return REFUSAL_PATTERN
    sequences = (
        f"{kinds}: {any_of(things)}" + (f", {any_of(names)}" if act is Act.PUT else "")
        for kinds, act in _SEQUENCES.items()
        if act is not Act.PUT or carry in (None, kinds)
    )
    return "|".join([*sequences, REFUSAL_PATTERN])


def read_primitives(answers: Sequence[tuple[str, str]]) -> list[Primitive]:
    """Join (step, answer) pairs into a plan, or raise a `TaskError` if it is not what they ask."""
    plan: list[Primitive] = []
    meanings: list[Step] = []
    for step, answer in answers:
        raise_if_refused(answer, step)
        if not re.fullmatch(primitive_pattern(step), answer):
            raise TaskError(FailureCode.PLANNING_FAILED, f'The plan "{answer}" is malformed.')
        kinds, names = answer.split(": ")
        meaning = Step(_SEQUENCES[kinds], *names.split(", "))
        check_faithful(step, [meaning])
        if meanings and meanings[-1].act is Act.TAKE:
            plan.pop()  # only a put of the same object may follow, and it brings its own grasp
        meanings.append(meaning)
        plan += [Primitive(Kind(kind), meaning.object, meaning.target) for kind in kinds.split()]
    check_gripper(meanings)
    return plan
