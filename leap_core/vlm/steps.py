"""What a step means, and the one wording in which a blueprint gives it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from leap_core.vlm.lexicon import CONNECTIVES, RELATIONS, WITH_TARGET, Act

OPENINGS = {
    "pick up the ": Act.TAKE,
    "put the ": Act.PUT,
    "insert the ": Act.INSERT,
    "pour the ": Act.POUR,
    "close the ": Act.CLOSE,
    "open the ": Act.OPEN,
    "press the ": Act.PRESS,
    "turn the ": Act.TURN,
    "turn on the ": Act.TURN,
    "turn off the ": Act.TURN,
}


@dataclass(frozen=True)
class Step:
    """The meaning of one step. Only the acts `WITH_TARGET` have a target."""

    act: Act
    object: str
    target: str = ""

    def __str__(self) -> str:
        opening = next(text for text, act in OPENINGS.items() if act is self.act)
        place = f" {place_wordings(self.act, self.target)[0]}" if self.target else ""
        return opening + self.object + place


def is_relation(name: str) -> bool:
    """Whether a name such as "behind the plate" is a place by itself, with no preposition."""
    return name.split()[0] in RELATIONS


def head(name: str) -> str:
    """The noun by which a name can be recalled: "drawer" for "top drawer of the cabinet"."""
    words = name.split()
    ends = (i for i, word in enumerate(words) if word in RELATIONS | CONNECTIVES)
    return words[next((i for i in ends if i and words[i] != "and"), len(words)) - 1]


def place_wordings(act: Act, name: str) -> list[str]:
    """The ways in which a step may end on a place."""
    if is_relation(name):
        return [name]
    if act is not Act.PUT:
        return [f"into the {name}"]
    if re.match("(?:left|right) of ", name):
        return [f"to the {name}"]
    return [f"in {name}"] if name.startswith("front of ") else [f"on the {name}", f"in the {name}"]


def readings(text: str, names: Sequence[str]) -> list[Step]:
    """What a step may mean: "put the cup on the tray in the bin" splits in more than one way."""
    found = []
    for opening, act in OPENINGS.items():
        for name in names:
            if act not in WITH_TARGET:
                found += [Step(act, name)] if text == opening + name else []
            elif text.startswith(start := f"{opening}{name} "):
                rest = text.removeprefix(start)
                found += [Step(act, name, t) for t in names if rest in place_wordings(act, t)]
    return found
