"""PrimitiveVLA's eleven primitives and their canonical instructions (its Tables 1 and 8)."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

OBJECT_COLOUR = ("green", (0, 255, 0))
TARGET_COLOUR = ("red", (255, 0, 0))


class Kind(str, Enum):
    """The order is part of the policy format: it indexes the primitive embedding."""

    GRASP = "grasp"
    PLACE = "place"
    LIFT = "lift"
    MOVE = "move"
    PUSH = "push"
    PULL = "pull"
    INSERT = "insert"
    PRESS = "press"
    TWIST = "twist"
    TILT = "tilt"
    ROTATE = "rotate"


CARRIES = (Kind.LIFT, Kind.MOVE)
RELEASES = (Kind.PLACE, Kind.INSERT)
RESHAPES = (Kind.PULL, Kind.PUSH, Kind.ROTATE)  # they open or shut a part of a fixture
LEAVES_THE_HAND_FULL = (Kind.GRASP, *CARRIES, Kind.TILT)
NEEDS_A_FULL_HAND = (*CARRIES, Kind.TILT, Kind.TWIST, *RELEASES)

_CANONICAL_INSTRUCTIONS = {
    Kind.GRASP: "Grasp the masked object with {object}",
    Kind.LIFT: "Lift the object with {object}",
    Kind.MOVE: "Move to above the object with {target}",
    Kind.PLACE: "Place in the object with {target}",
    Kind.PUSH: "Push the object with {object}",
    Kind.PRESS: "Press the object with {object}",
    Kind.PULL: "Pull the object with {object}",
    Kind.INSERT: "Insert into the area with {target}",
    Kind.TWIST: "Twist the grasped object",
    Kind.ROTATE: "Rotate the object with {object}",
    Kind.TILT: "Tilt the object with {object}",
}


def canonical_instruction(kind: Kind) -> str:
    """The one sentence that a policy hears for every primitive of this kind."""
    return _CANONICAL_INSTRUCTIONS[kind].format(
        object=f"{OBJECT_COLOUR[0]} mask", target=f"{TARGET_COLOUR[0]} mask"
    )


@dataclass(frozen=True)
class Primitive:
    """One primitive of a plan. Names are the user's words, such as "blue cup" or "top drawer"."""

    kind: Kind
    object: str
    target: str = ""

    def __str__(self) -> str:
        return f"{self.kind.value}({', '.join(filter(None, (self.object, self.target)))})"


def named_things(plan: Iterable[Primitive]) -> list[str]:
    """Every object and target of a plan, once each, in order of first use."""
    names = (name for primitive in plan for name in (primitive.object, primitive.target))
    return list(dict.fromkeys(filter(None, names)))


def needed_whole(primitive: Primitive) -> list[str]:
    """The things whose present shape it works on. A grasp only knows of its target."""
    return [primitive.object] if primitive.kind is Kind.GRASP else named_things([primitive])
