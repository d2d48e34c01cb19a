"""How the primitive planner's questions and answers are written."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product

from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Kind, Primitive
from leap_core.vlm.backend import Question
from leap_core.vlm.faithfulness import asked_acts, check_faithful
from leap_core.vlm.lexicon import PLACING, WITH_TARGET, Act
from leap_core.vlm.names import candidate_names
from leap_core.vlm.steps import Step, is_relation, readings
from primitive_assembler.library_examples import Example, example_of, sort_of

_CLOSABLE = """drawer door lid hatch flap cover gate box cabinet cupboard microwave oven fridge
    locker dishwasher"""
# What these acts may be done to, besides whatever the library shows them done to.
_WORKABLE = {
    Act.CLOSE: _CLOSABLE,
    Act.OPEN: _CLOSABLE,
    Act.PRESS: "button pushbutton switch key bell buzzer pedal plunger",
    Act.TURN: "knob dial valve tap faucet handle key wheel crank cap stove burner hob oven",
}
_LOCATED = re.compile(" (?:on|in) the (?!left|right|middle)")
_MAX_READINGS = 400


@dataclass(frozen=True)
class Choice:
    """The question about one step, and what each of its well-formed answers would mean."""

    question: Question
    options: dict[str, tuple[Step, list[Primitive]]]


def spell(primitives: Sequence[Primitive]) -> str:
    """A step's primitives as the model writes them: "grasp move place: sponge, plate"."""
    names = ", ".join(filter(None, (primitives[0].object, primitives[0].target)))
    return f"{' '.join(primitive.kind.value for primitive in primitives)}: {names}"


def primitive_choice(text: str, ranked: Sequence[Example], count: int = 3) -> Choice:
    """Offer each reading of a step in the sequences of the `count` nearest examples of its act.

    Raises a `TaskError` if the library shows no way to do the step.
    """
    options: dict[str, tuple[Step, list[Primitive]]] = {}
    shown: dict[Example, None] = {}
    for step in _meanings(text):
        nearest = [example for example in ranked if step.act in example.acts][:count]
        followed = _to_follow(step, ranked, nearest)
        shown |= dict.fromkeys(followed + nearest if followed else ())
        for example in followed:
            primitives = example.renamed(step.object, step.target)
            options.setdefault(spell(primitives), (step, primitives))
    if not options:
        raise TaskError(
            FailureCode.BAD_INSTRUCTION,
            f'"{text}" asks for more than the planner offers: its library shows no way to do that.',
        )
    # Sorted, so that steps which retrieve the same examples share a cached prefix.
    lines = sorted(f"{e.text} = {spell(e.primitives)}" for e in islice(shown, count))
    question = Question(
        "\n".join(["Give the primitives, as in:", *lines]),
        text,
        "|".join(re.sub(r"[^\w ,:'-]", r"\\\g<0>", option) for option in options),
        guide="Answer with one of these lines and nothing else:\n" + "\n".join(options),
        draft=next(iter(options)),
    )
    return Choice(question, options)


def read_choice(choice: Choice, answer: str) -> tuple[Step, list[Primitive]]:
    if answer not in choice.options:
        raise TaskError(FailureCode.PLANNING_FAILED, f'The plan "{answer[:200]}" is malformed.')
    return choice.options[answer]


def _to_follow(step: Step, ranked: Sequence[Example], nearest: list[Example]) -> list[Example]:
    """An example with the same sort of thing or place settles it: the policy was shown that."""
    alike = [example for example in ranked if example.is_about(step)]
    acts = PLACING if step.act in PLACING else step.act
    if same := [example for example in alike if example.acts & acts]:
        return same[:1]
    if step.act is Act.TAKE:
        return nearest or [example_of(step, "grasp")]  # with which every put begins
    if workable := _WORKABLE.get(step.act):
        # A lid that was only ever swung open is not shut as a drawer is.
        is_hinged = any(example.primitives[-1].kind is Kind.ROTATE for example in alike)
        if is_hinged or sort_of(step.object) not in workable.split():
            return []
    return nearest


def _meanings(text: str) -> list[Step]:
    """The readings of a step in a blueprint's wording, or else all that agree with its words."""
    names = candidate_names(text)
    steps = readings(text, names)
    if not steps:
        asked = [Act.PUT, *asked_acts(text)]
        guesses = (
            Step(act, thing, target)
            for act in Act
            if any(act in acts for acts in asked)
            for thing, target in product(names, names if act in WITH_TARGET else [""])
        )
        for step in islice(guesses, _MAX_READINGS):
            with suppress(TaskError):
                check_faithful(text, [step])
                steps.append(step)
    steps = [step for step in steps if not is_relation(step.object)]
    # In "put the pen on the tray in the bin", it is the pen that is on the tray.
    return [step for step in steps if not _LOCATED.search(step.target)] or steps
