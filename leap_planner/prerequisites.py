"""What the picture adds to a blueprint: steps that must come first, and which things are meant."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from leap_core.failures import FailureCode, TaskError
from leap_core.vlm.lexicon import WITH_TARGET, Act
from leap_core.vlm.steps import Step, head, is_relation

CUP = "cup"
ON_PLATE = "thing lying on the plate"
SHUT = {"top": "shut top drawer", "bottom": "shut bottom drawer"}

Count = Callable[[str], int | None]  # how many the picture shows; None if that cannot be told
Worded = tuple[str, Step]

_LEVELS = {"top": "top|upper|topmost", "bottom": "bottom|lower|lowest"}
_THE_PLATE = r"(?:top of (?:the )?)?(?P<plate>(?:white |pink |round )?plate)"


def with_single_things(steps: Sequence[Worded], count: Count) -> list[Worded]:
    """Name each thing as the grounder does: "left cup", and a step for each of "the two cups"."""
    single = []
    for text, step in steps:
        names = _single_names(step.object, count)
        single += [
            (text.replace(f"the {step.object}", f"the {name}", 1), replace(step, object=name))
            for name in names
        ]
    return single


def with_prerequisites(steps: Sequence[Worded], count: Count) -> list[str]:
    """Open a shut drawer before it is filled, and clear the plate before it is used.

    Once a step has dealt with either, the plan says how it stands, and the picture does not.
    """
    is_shut: dict[str, bool] = {}
    plate_is_settled = False
    texts = []
    for text, step in steps:
        if step.act in WITH_TARGET and (levels := _drawers(step.target)):
            if all(is_shut[at] if at in is_shut else count(SHUT[at]) for at in levels):
                texts.append(str(Step(Act.OPEN, step.target)))
            is_shut |= dict.fromkeys(levels, False)
        elif step.act in Act.OPEN | Act.CLOSE:
            is_shut |= dict.fromkeys(_drawers(step.object), step.act is Act.CLOSE)
        plate_is_settled |= bool(re.search(rf" (?:on|from|off|in) the {_THE_PLATE}$", step.object))
        plate = re.fullmatch(_THE_PLATE, step.target) or re.fullmatch(_THE_PLATE, step.object)
        if plate and step.act in Act.PUT | Act.TAKE and not plate_is_settled:
            plate_is_settled = True
            if count(ON_PLATE) == 1:  # of several, the grounder could not tell which is meant
                name = plate["plate"]
                texts.append(f"put the thing on the {name} next to the {name}")
        texts.append(text)
    return texts


def _drawers(name: str) -> list[str]:
    """The drawers of the cabinet that a name may mean."""
    drawer = r"(?:cabinet's )?(?:({0}) drawer|drawer (?:at|on) the ({0}))(?: of the .*cabinet)?"
    if name == "drawer":
        return list(_LEVELS)
    return [level for level, words in _LEVELS.items() if re.fullmatch(drawer.format(words), name)]


def _single_names(name: str, count: Count) -> list[str]:
    side = re.fullmatch(r"(\w+) on the (left|right)", name)
    if side and not is_relation(name):
        return [f"{side[2]} {side[1]}"]
    several = re.fullmatch(r"two (?P<noun>.+?)s|(?P<cup>cup|mug)s", name)
    if not several:
        return [name]
    noun = several["noun"] or several["cup"]
    seen = count(CUP if noun == "mug" else noun) if head(noun) == noun else None
    if seen == 1 and several["cup"]:
        return [noun]
    if seen != 2:
        sees = "cannot count them in this picture" if seen is None else f"sees {seen}"
        raise TaskError(
            FailureCode.BAD_INSTRUCTION,
            f'The task is about "the {name}", and the planner {sees}; name each one.',
        )
    # The cabinet is to the right, so that after the first step "left cup" still means the same.
    return [f"right {noun}", f"left {noun}"]
