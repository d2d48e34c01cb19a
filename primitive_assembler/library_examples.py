"""A library entry as examples of single steps, which others follow with their own names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from leap_core.primitives import LEAVES_THE_HAND_FULL, Kind, Primitive
from leap_core.vlm.faithfulness import asked_acts
from leap_core.vlm.lexicon import NO_ACT, WITH_TARGET, Act
from leap_core.vlm.names import any_of
from leap_core.vlm.steps import Step, head
from leap_core.vlm.text import split_words
from primitive_assembler.library import Entry

# The first of these kinds that a sequence holds shows what it can be for.
_PURPOSES = {
    Kind.INSERT: Act.INSERT | Act.PUT,
    Kind.TILT: Act.POUR | Act.PUT,
    Kind.PLACE: Act.PUT | Act.INSERT,
    Kind.PULL: Act.OPEN,
    Kind.PUSH: Act.CLOSE | Act.PRESS,
    Kind.PRESS: Act.PRESS,
    Kind.ROTATE: Act.OPEN | Act.CLOSE | Act.TURN,
    Kind.TWIST: Act.TURN | Act.OPEN | Act.CLOSE,
}


@dataclass(frozen=True)
class Example:
    """One step that was demonstrated."""

    text: str
    acts: Act  # none if its verb is the lab's own
    primitives: tuple[Primitive, ...]

    @property
    def object(self) -> str:
        return self.primitives[0].object

    @property
    def target(self) -> str:
        return next((primitive.target for primitive in self.primitives if primitive.target), "")

    def renamed(self, thing: str, target: str) -> list[Primitive]:
        """Its primitives for other things; "next to the bowl" becomes "next to the pan"."""
        names = {self.target: target, self.object: thing}
        old = re.compile(rf"\b{any_of(map(re.escape, filter(None, names)))}(?!\w)")

        def rename(name: str) -> str:
            return old.sub(lambda match: names[match[0]], name)

        # An example that names no target still takes the step's, and the reverse.
        if not (self.target and target):
            return [Primitive(p.kind, rename(p.object), target) for p in self.primitives]
        return [Primitive(p.kind, rename(p.object), rename(p.target)) for p in self.primitives]

    def is_about(self, step: Step) -> bool:
        """Whether it handles the same sort of thing, or goes to the same sort of place."""
        mine, theirs = (self.target, step.target) if step.target else (self.object, step.object)
        return bool(mine.strip()) and sort_of(mine) == sort_of(theirs)

    def match(self, text: str) -> list[Primitive] | None:
        """Its primitives, if `text` is worded as it is but for the names."""
        template = re.escape(self.text)
        for group, name in (("target", self.target), ("object", self.object)):
            if name:
                slot = rf"(?P<{group}>(?:(?!\\b(?:and|then|not)\\b)[^,.?])+)"
                template = re.sub(rf"\b{re.escape(re.escape(name))}\b", slot, template, count=1)
        if not (found := re.fullmatch(template, text)):
            return None
        names = {"object": self.object, "target": self.target, **found.groupdict()}
        return self.renamed(names["object"], names["target"])


def sort_of(name: str) -> str:
    """The noun that decides how a thing is handled: "cabinet" for "top of the wooden cabinet"."""
    return head(re.sub("^top of (?:the )?(?=.)", "", name.lower()))


def example_of(step: Step, kinds: str) -> Example:
    primitives = tuple(Primitive(Kind(kind), step.object, step.target) for kind in kinds.split())
    return Example(str(step), step.act, primitives)


def examples_in(entry: Entry) -> list[Example]:
    """An entry whole if it is one step, in whatever primitives, and otherwise each of its steps."""
    instruction, primitives = entry
    text = " ".join(split_words(instruction.lower())).strip(" .")
    verbs = asked_acts(text)
    verbs = [acts for acts in verbs if Act.TAKE not in acts] or verbs  # "pick it up and put it"
    asked = reduce(or_, verbs, NO_ACT)
    parts = _parts(primitives, by_verb=len(verbs) > 1)
    if len(parts) == 1 or not verbs:
        return [Example(text, asked & _purposes(primitives) or asked, tuple(primitives))]
    examples = []
    for part in parts:
        purposes = asked & _purposes(part) or _purposes(part)
        act = next(act for act in Act if act in purposes)
        example = Example("", act, tuple(part))
        step = Step(act, example.object, example.target if act in WITH_TARGET else "")
        examples.append(replace(example, text=str(step)))
    return examples


def _purposes(primitives: Sequence[Primitive]) -> Act:
    kinds = {primitive.kind for primitive in primitives}
    return next((acts for kind, acts in _PURPOSES.items() if kind in kinds), Act.TAKE)


def _parts(primitives: Sequence[Primitive], *, by_verb: bool) -> list[list[Primitive]]:
    """Cut where the object changes and, `by_verb`, wherever the gripper is free."""
    parts = [[primitives[0]]]
    for primitive in primitives[1:]:
        last = parts[-1][-1]
        if primitive.object != last.object or (by_verb and last.kind not in LEAVES_THE_HAND_FULL):
            parts.append([])
        parts[-1].append(primitive)
    return parts
