"""Checks a model's plan against the words that asked for it.

A plan passes if the request can be cut into consecutive stretches, one for each step, such that
every word agrees with its stretch's step and each stretch asks for its step. A dropped clause
leaves words over, and an invented step has no stretch. The check can refuse a plan, never alter it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from leap_core.failures import FailureCode, TaskError
from leap_core.vlm import lexicon
from leap_core.vlm.lexicon import WITH_TARGET, Act, Cue
from leap_core.vlm.names import any_of
from leap_core.vlm.refusals import ABILITIES, Refusal
from leap_core.vlm.steps import Step, head, is_relation
from leap_core.vlm.text import split_words


@dataclass(frozen=True)
class _Mention:
    name: str
    after_preposition: bool


_Evidence = Cue | _Mention

_PHRASES = "|".join(
    [
        *(f"(?P<cue{index}>{cue.phrase})" for index, cue in enumerate(lexicon.CUES)),
        f"(?P<filler>{lexicon.FILLER})",
        r"(?P<unknown>\S+)",
    ]
)
_SCANNER = re.compile(rf"(?<!\S)(?:{_PHRASES})(?!\S)")


def check_faithful(request: str, steps: Sequence[Step]) -> None:
    """Raise a `TaskError` unless `steps` do all that the plain `request` says, and no more."""
    evidence, wording = _scan(request, steps)
    if "?" in wording:
        raise Refusal.QUESTION.error(request)
    if any(step.object == step.target for step in steps):
        raise Refusal.UNCLEAR.error(request)
    as_said = steps[::-1] if _is_said_backwards(wording) else steps
    order_is_clear = len(steps) <= 2 or not re.search(
        r"before|. after (?!that|this|,)| but ", wording
    )
    if not (order_is_clear and _aligns(evidence, as_said)):
        raise TaskError(
            FailureCode.PLANNING_FAILED,
            f'The model\'s plan does not match "{request}". '
            'Give the steps in order, each like "put the sponge on the plate".',
        )


def asked_acts(request: str) -> list[Act]:
    """For each cue of a request that asks for a step, the acts that it may ask for."""
    text = " ".join(split_words(request))
    cues = (_cue(m) for m in _SCANNER.finditer(text) if not text.endswith("the ", 0, m.start()))
    return [cue.asks for cue in cues if cue and cue.asks and cue.is_verb]


def check_gripper(steps: Sequence[Step]) -> None:
    """Raise a `TaskError` if a step needs the gripper while it holds something else."""
    for held, step in pairwise(steps):
        if held.act is Act.TAKE and (step.act not in WITH_TARGET or step.object != held.object):
            raise TaskError(
                FailureCode.BAD_INSTRUCTION,
                f"The gripper would still hold the {held.object} when it is needed for the "
                f"{step.object}; say where to put the {held.object} first.",
            )


def _cue(match: re.Match[str]) -> Cue | None:
    group = match.lastgroup or ""
    return lexicon.CUES[int(group.removeprefix("cue"))] if group.startswith("cue") else None


def _scan(request: str, steps: Sequence[Step]) -> tuple[list[_Evidence], str]:
    """The cues and names in order, and the request with "#" for each name."""
    names = {name for step in steps for name in (step.object, step.target) if name}
    names |= {head(name) for name in names} - lexicon.NOUNS_TOO
    # In "slot the book into the slot", the first is a verb.
    name_scanner = re.compile(rf"{any_of(names)}(?!\S)(?! (?:the|it)\b)")
    text, position = " ".join(split_words(request)), 0
    evidence: list[_Evidence] = []
    wording = [""]
    after_preposition = False
    while match := name_scanner.match(text, position) or _SCANNER.match(text, position):
        position, is_name = match.end() + 1, match.re is name_scanner
        qualifies = not is_name and wording[-1] in lexicon.ARTICLES
        if match.lastgroup == "unknown" or qualifies:  # "the second drawer" is not "the drawer"
            raise TaskError(
                FailureCode.BAD_INSTRUCTION,
                f'The planner cannot act on "{match[0]}" in "{request}"; it can {ABILITIES}.',
            )
        wording.append("#" if is_name else match[0])
        if is_name:
            evidence.append(_Mention(match[0], after_preposition))
        if cue := _cue(match):
            evidence.append(cue)
            after_preposition = cue.leads_to_place
        elif match[0] not in lexicon.DETERMINERS:
            after_preposition = False
    return evidence, " ".join(wording[1:])


def _is_said_backwards(wording: str) -> bool:
    """Whether the later step is said first: "B after A", "before B, A" or "B, but first A"."""
    return bool(
        re.search(r"^[^#]*\bbefore\b|before (?:that|this)|#.*\bfirst\b", wording)
        or re.search(r"#.*(?<!and)(?<!then) after (?!that|this|,).*(?:#|\bit\b)", wording)
    )


def _aligns(
    evidence: Sequence[_Evidence],
    steps: Sequence[Step],
    previous: Step | None = None,
    owes_place: bool = False,
) -> bool:
    """Try each stretch for the first step. `owes_place`: the previous one shares its place."""
    if not steps:
        return not evidence and not owes_place
    step = steps[0]
    if owes_place and (previous is None or previous.target != step.target):
        return False
    for end, item in enumerate(evidence, start=1):
        stretch = evidence[:end]
        if not _agrees(item, step, stretch[:-1]) or (owes_place and _is_verb(item)):
            return False
        place_is_open = step.act in WITH_TARGET and not _gives_place(stretch, step, previous)
        if place_is_open and not _is_object(item, step):
            continue  # only a list of objects, as in "the cup and the cube", may share a place
        if _asks_for(stretch, step, previous) and _aligns(
            evidence[end:], steps[1:], step, place_is_open
        ):
            return True
    return False


def _is_verb(item: _Evidence) -> bool:
    return isinstance(item, Cue) and item.is_verb


def _means(mention: _Mention, name: str) -> bool:
    return bool(name) and mention.name in (name, head(name))


def _is_object(item: _Evidence, step: Step) -> bool:
    if not isinstance(item, _Mention) or not _means(item, step.object):
        return False
    return step.act not in WITH_TARGET or not item.after_preposition


def _is_place(item: _Evidence, step: Step) -> bool:
    if not isinstance(item, _Mention) or not _means(item, step.target):
        return False
    stands_alone = is_relation(item.name) or item.name.startswith(("left of ", "right of "))
    return item.after_preposition or stands_alone


def _agrees(item: _Evidence, step: Step, earlier: Sequence[_Evidence]) -> bool:
    if isinstance(item, _Mention):
        # Only "pick up the cup and put the cup ..." names its object twice in one step.
        if _is_object(item, step) and any(_is_object(e, step) for e in earlier):
            return step.act in WITH_TARGET and _is_verb(earlier[-1])
        return _is_object(item, step) or _is_place(item, step)
    # Once a put is complete, another verb begins another step, as in "..., then pick it up".
    complete = any(_is_object(e, step) or _is_verb(e) for e in earlier) and any(
        _is_place(e, step) for e in earlier
    )
    return step.act in item.fits and not (item.is_verb and complete)


def _asks_for(stretch: Sequence[_Evidence], step: Step, previous: Step | None) -> bool:
    asked = any(isinstance(item, Cue) and step.act in item.asks for item in stretch)
    if any(_is_object(item, step) for item in stretch):
        # "The cube on the plate" needs no verb, and other steps may share the one before.
        implied = step.act is Act.PUT or (previous is not None and previous.act is step.act)
        return asked or (implied and not any(map(_is_verb, stretch)))
    # A pronoun or an omitted object refers to the step before.
    if previous is None or previous == step or not any(map(_is_verb, stretch)):
        return False
    return asked and step.object in (previous.object, previous.target)


def _gives_place(stretch: Sequence[_Evidence], step: Step, previous: Step | None) -> bool:
    if any(_is_place(item, step) for item in stretch):
        return True
    points_back = any(isinstance(item, Cue) and item.leads_to_place for item in stretch)
    return (
        points_back and previous is not None and step.target in (previous.object, previous.target)
    )
