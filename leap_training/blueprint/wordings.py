"""Random instructions, each with the plan that it asks for."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from leap_core.primitives import Kind, Primitive
from leap_core.vlm.refusals import Refusal
from leap_training.blueprint import vocabulary as words

# No training instruction has all the words of one of these. They cover the novel tasks (the blue
# cup, sponge to caddy, cube to cabinet) and both composed ones.
HELD_OUT = (
    ("blue", "cup"),
    ("sponge", "caddy"),
    ("sponge", "compartment"),
    ("cube", "cabinet"),
    ("cup", "cabinet", "drawer"),
)


def is_held_out(text: str) -> bool:
    """Whether `text` touches a task that is kept for evaluation."""
    return any(all(word in text for word in group) for group in HELD_OUT)


@dataclass(frozen=True)
class Wording:
    """An instruction and its plan. With a refusal, the steps are those asked for before it."""

    text: str
    steps: tuple[str, ...] = ()
    primitives: tuple[Primitive, ...] = ()
    refusal: Refusal | None = None


@dataclass(frozen=True)
class _Place:
    said: str  # "onto the plate"
    in_step: str  # "on the plate"
    name: str  # "plate"
    high: bool = False


def _take(text: str, thing: str) -> Wording:
    return Wording(text, (f"pick up the {thing}",), (Primitive(Kind.GRASP, thing),))


def _put(text: str, thing: str, place: _Place) -> Wording:
    kinds = (Kind.GRASP, Kind.LIFT if place.high else Kind.MOVE, Kind.PLACE)
    primitives = tuple(Primitive(kind, thing, place.name) for kind in kinds)
    return Wording(text, (f"put the {thing} {place.in_step}",), primitives)


def _close(text: str, thing: str) -> Wording:
    return Wording(text, (f"close the {thing}",), (Primitive(Kind.PUSH, thing),))


def _open(text: str, thing: str) -> Wording:
    return Wording(text, (f"open the {thing}",), (Primitive(Kind.PULL, thing),))


def _chain(text: str, *parts: Wording) -> Wording:
    return Wording(
        text,
        tuple(step for part in parts for step in part.steps),
        tuple(primitive for part in parts for primitive in part.primitives),
        parts[-1].refusal,
    )


class Wordings:
    """A seeded source of instructions. With `unseen`, of things that training never names."""

    def __init__(self, seed: int, unseen: bool = False) -> None:
        self._random = random.Random(seed)
        self._objects = words.UNSEEN_OBJECTS if unseen else words.OBJECTS + words.CELL_OBJECTS * 6
        self._surfaces = words.UNSEEN_SURFACES if unseen else words.SURFACES
        self._containers = words.UNSEEN_CONTAINERS if unseen else words.CONTAINERS
        self._article = "the "

    def instruction(self) -> Wording:
        """What a user might type: one step or several, or something to refuse."""
        self._article = "" if self._chance(0.12) else "the "
        makers = (self._single, self._sequence, self._linked, self._reordered, self._refused)
        wording = self._random.choices(makers, (40, 18, 13, 7, 22))[0]()
        text = wording.text
        if wording.refusal in (None, Refusal.UNSUPPORTED, Refusal.UNCLEAR):
            if self._chance(0.18):
                opener = self._pick(words.OPENERS)
                text = f"{opener} {text}"
                if opener.startswith(("can", "could", "would")) and self._chance(0.6):
                    text += "?"
            elif self._chance(0.08):
                text += self._pick((" ", ", ")) + self._pick(words.CLOSERS)
        return _chain(text, wording)

    def step(self) -> Wording:
        """One step of a blueprint, mostly as our blueprint planner words it."""
        self._article = "the "
        if self._chance(0.06):
            return Wording(self._fill(self._pick(words.UNSUPPORTED)), refusal=Refusal.UNSUPPORTED)
        wording = self._single()
        return _chain(wording.steps[0], wording) if self._chance(0.8) else wording

    def _pick(self, options: Sequence[str]) -> str:
        return self._random.choice(options)

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _the(self, name: str) -> str:
        if self._article and self._chance(0.06):
            return f"{self._pick(('that', 'this', 'my', 'a'))} {name}"
        return self._article + name

    def _qualified(self, noun: str, probability: float) -> str:
        plain = noun.split()[0] not in words.QUALITIES
        return (
            f"{self._pick(words.QUALITIES)} {noun}" if plain and self._chance(probability) else noun
        )

    def _object(self) -> str:
        name = self._qualified(self._pick(self._objects), 0.3)
        if self._chance(0.05):
            return f"{name} {self._pick(words.POSITIONS)}"
        if self._chance(0.05):
            relation = self._pick(("next to", "from", "from", "behind", "near", "out of", "off"))
            return f"{name} {relation} the {self._pick((*self._containers, *self._surfaces))}"
        return name

    def _located(self) -> str:
        """A name that reads as a destination unless the verb is one of taking."""
        place = self._pick((f"on the {self._pick(self._surfaces)}", f"in the {self._drawer()}"))
        return f"{self._pick(self._objects)} {place}"

    def _drawer(self) -> str:
        if self._chance(0.17):
            return self._pick(("drawer",) * 5 + ("drawer at the top", "drawer at the bottom"))
        name = f"{self._pick(words.LEVELS)} drawer"
        if self._chance(0.04):
            return f"{self._pick(words.FURNITURE)}'s {name}"
        return f"{name} of the {self._pick(words.FURNITURE)}" if self._chance(0.12) else name

    def _closable(self) -> str:
        return self._pick(words.DOORS) if self._chance(0.12) else self._drawer()

    def _on(self, name: str, high: bool = False) -> _Place:
        if self._chance(0.35 if high else 0.1):
            top = f"top of {self._pick(('the ', 'the ', 'the ', ''))}{name}"
            return _Place(
                f"{self._pick(('on', 'on', 'on', 'on the', 'on the', 'to the', 'onto the'))} {top}",
                f"on the {top}",
                top,
                high,
            )
        said = self._pick(("on", "on", "on", "on", "onto", "onto", "on to", "upon", "to", "atop"))
        return _Place(f"{said} {self._the(name)}", f"on the {name}", name, high)

    def _in(self, name: str, high: bool = False) -> _Place:
        said = self._pick(("in", "in", "in", "in", "into", "into", "into", "inside", "to"))
        return _Place(f"{said} {self._the(name)}", f"in the {name}", name, high)

    def _compartment(self) -> str:
        part = f"{self._pick(words.SIDES)} {self._pick(words.PARTS)}"
        whole = self._pick(words.DIVIDED)
        return self._pick(
            (f"{part} of the {whole}",) * 6 + (f"{whole}'s {part}", f"{whole} on the left")
        )

    def _beside(self) -> _Place:
        anchor = self._pick((*self._surfaces, *self._containers, *self._objects[:20]))
        if self._chance(0.55):
            name = f"{self._pick(('left', 'right'))} of the {anchor}"
            said = self._pick(("to the ", "to the ", "to the ", "on the ", ""))
            return _Place(said + name, f"to the {name}", name)
        if self._chance(0.25):
            name = f"front of the {anchor}"
            return _Place(f"in {name}", f"in {name}", name)
        relation = self._pick(("next to", "next to", "beside", "behind", "near", "under"))
        name = f"{relation} the {anchor}"
        return _Place(name, name, name)

    def _place(self) -> _Place:
        makers = (
            lambda: self._on(self._qualified(self._pick(self._surfaces), 0.2)),
            lambda: self._on(self._pick(words.HIGH_SURFACES), high=True),
            lambda: self._in(self._qualified(self._pick(self._containers), 0.15)),
            lambda: self._in(self._drawer(), high=True),
            lambda: self._in(self._compartment()),
            self._beside,
        )
        return self._random.choices(makers, (23, 17, 18, 15, 13, 14))[0]()

    def _put_clause(self, thing: str, place: _Place) -> Wording:
        verb, named = self._pick(words.PUT_VERBS), self._the(thing)
        if self._chance(0.36):
            if self._chance(0.08):
                thing = self._located()
                named = self._the(thing)
            link = self._pick((" and", " and", " and", " and", ", then", ",", " and then", "."))
            again = self._pick(("it ", "it ", "it ", "it ", "", "", "it down ", f"{named} "))
            if again == "it " and self._chance(0.06):
                verb = "leave"
            take = self._pick(words.TAKE_VERBS)
            taken = f"pick {named} up" if self._chance(0.08) else f"{take} {named}"
            return _put(f"{taken}{link} {verb} {again}{place.said}", thing, place)
        if place.said.startswith(("to ", "into ", "onto ")) and self._chance(0.25):
            forms: tuple[str, ...] = (
                f"take {named} {place.said}",
                f"{named} {place.said}",
                f"move {named} from the table {place.said}",
                f"carry {named} {place.said} and {self._pick(('put', 'set'))} it down",
            )
            return _put(self._pick(forms), thing, place)
        if self._chance(0.09):
            forms = (
                f"{named} goes {place.said}",
                f"{named} should go {place.said}",
                f"i want {named} {place.said}",
                f"{place.said}, {verb} {named}",
                f"pick and place {named} {place.said}",
            )
            return _put(self._pick(forms), thing, place)
        particle = self._pick(("down ", "over ", "back ")) if self._chance(0.08) else ""
        return _put(f"{verb} {named} {particle}{place.said}", thing, place)

    def _close_clause(self, thing: str, said: str = "") -> Wording:
        return _close(self._pick(words.CLOSE).format(d=said or self._the(thing)), thing)

    def _open_clause(self, thing: str) -> Wording:
        return _open(self._pick(words.OPEN).format(d=self._the(thing)), thing)

    def _clause(self) -> Wording:
        """A step that leaves the gripper empty."""
        if self._chance(0.68):
            return self._put_clause(self._object(), self._place())
        make = self._close_clause if self._chance(0.7) else self._open_clause
        return make(self._closable())

    def _single(self) -> Wording:
        if self._chance(0.14):
            thing = self._located() if self._chance(0.12) else self._object()
            return _take(self._pick(words.TAKE).format(o=self._the(thing)), thing)
        return self._clause()

    def _join(self, *parts: Wording) -> Wording:
        rest = "".join(f"{self._pick(words.JOINERS)} {part.text}" for part in parts[1:])
        return _chain(parts[0].text + rest, *parts)

    def _sequence(self) -> Wording:
        count = self._random.choices((1, 2, 3), (80, 16, 4))[0]
        return self._join(*(self._clause() for _ in range(count)), self._single())

    def _linked(self) -> Wording:
        """Steps that share a verb, a place or a pronoun."""
        first, second, third = self._object(), self._object(), self._object()
        drawer = self._drawer()
        one, two, verb = self._the(first), self._the(second), self._pick(words.PUT_VERBS)
        place, other, inside = self._place(), self._place(), self._in(drawer, high=True)
        within = self._pick(("in it", "inside", "into it", "inside it", "in there"))
        put_within = _put(f"{verb} {one} {within}", first, inside)
        close_it = self._close_clause(drawer, self._pick(("it", "it", "it", "the drawer")))
        levels = self._random.sample(("top drawer", "bottom drawer", "middle drawer"), 2)
        both = (_put("", first, place), _put("", second, place))
        apart = (_put("", first, place), _put("", second, other))
        options = (
            _chain(f"{verb} {one} and {two} {place.said}", *both),
            _chain(f"{verb} {self._pick(('both ', ''))}{one} and {two} {place.said}", *both),
            _chain(f"{verb} {one} {place.said} and {two} {other.said}", *apart),
            _chain(
                f"{verb} {one} {place.said}{self._pick(words.JOINERS[:7])} {two} {other.said}",
                *apart,
            ),
            _chain(
                f"{verb} {one}, {two} and {self._the(third)} {place.said}",
                *both,
                _put("", third, place),
            ),
            _chain(f"{verb} {one} {place.said}, then put {two} there too", *both),
            self._join(self._put_clause(first, inside), close_it),
            self._join(self._put_clause(first, inside), close_it),
            self._join(self._open_clause(drawer), put_within),
            self._join(self._open_clause(drawer), put_within, close_it),
            _chain(
                f"{self._pick(('close', 'shut'))} the {levels[0]} and the {levels[1]}",
                *(_close("", level) for level in levels),
            ),
        )
        distinct = len({first, second, third}) == 3
        return self._random.choice(options) if distinct else self._linked()

    def _reordered(self) -> Wording:
        """Two steps whose order is given by "before", "after" or "first"."""
        first, second = self._clause(), self._clause()
        one, two = first.text, second.text
        forms = (
            f"{two} after you {one}",
            f"{two} after {_gerund(one)}",
            f"before you {two}, {one}",
            f"before {_gerund(two)}, {one}",
            f"{two}, but first {one}",
            f"{two}. before that, {one}",
            f"after you {one}, {two}",
            f"after {_gerund(one)}, {two}",
            f"{one} before you {two}",
            f"{one} before {_gerund(two)}",
        )
        simple = all(
            _gerund(text) != text and not {",", "."} & set(text) and " and " not in text
            for text in (one, two)
        )
        return _chain(self._pick(forms), first, second) if simple else self._reordered()

    def _fill(self, template: str) -> str:
        return template.format(
            o=self._the(self._qualified(self._pick(self._objects), 0.2)),
            d=self._the(self._closable()),
            t=self._place().said,
            t2=self._place().said,
        )

    def _refused(self) -> Wording:
        groups = (
            (Refusal.QUESTION, words.QUESTIONS),
            (Refusal.NEGATION, words.NEGATIONS),
            (Refusal.CHATTER, words.CHATTER),
            (Refusal.UNSUPPORTED, words.UNSUPPORTED),
            (Refusal.UNCLEAR, words.UNCLEAR),
        )
        refusal, templates = self._random.choices(groups, (15, 15, 17, 36, 17))[0]
        text = self._fill(self._pick(templates))
        if refusal is Refusal.QUESTION and self._chance(0.6):
            text += "?"
        wording = Wording(text, refusal=refusal)
        if refusal in (Refusal.UNSUPPORTED, Refusal.NEGATION) and self._chance(0.2):
            if self._chance(0.6):
                return self._join(self._clause(), wording)
            return Wording(self._join(wording, self._clause()).text, refusal=refusal)
        return wording


_GERUNDS = {
    "put": "putting",
    "place": "placing",
    "move": "moving",
    "drop": "dropping",
    "set": "setting",
    "close": "closing",
    "shut": "shutting",
    "push": "pushing",
    "open": "opening",
    "pull": "pulling",
}


def _gerund(clause: str) -> str:
    verb, rest = clause.split(" ", 1)
    return f"{_GERUNDS.get(verb, verb)} {rest}"
