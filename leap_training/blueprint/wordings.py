"""Random instructions, each with the plan that it asks for."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from leap_core.vlm.lexicon import Act
from leap_core.vlm.refusals import Refusal
from leap_core.vlm.steps import Step
from leap_training.blueprint import vocabulary as words

# No training instruction has all the words of one of these. They cover the novel tasks (the blue
# cup, sponge to caddy, cube to cabinet) and both composed ones.
HELD_OUT = (
    ("blue", "cup"),
    ("blue", "mug"),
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
    meanings: tuple[Step, ...] = ()
    refusal: Refusal | None = None


@dataclass(frozen=True)
class _Place:
    said: str  # "onto the plate"
    in_step: str  # "on the plate"
    name: str  # "plate"


def _do(text: str, act: Act, thing: str, target: str = "") -> Wording:
    step = Step(act, thing, target)
    return Wording(text, (str(step),), (step,))


def _put(text: str, thing: str, place: _Place) -> Wording:
    return Wording(text, (f"put the {thing} {place.in_step}",), (Step(Act.PUT, thing, place.name),))


def _chain(text: str, *parts: Wording) -> Wording:
    return Wording(
        text,
        tuple(step for part in parts for step in part.steps),
        tuple(meaning for part in parts for meaning in part.meanings),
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
        return self._random.choices(makers, (40, 21, 15, 7, 17))[0]()

    def step(self) -> Wording:
        """One step."""
        self._article = "the "
        return self._single()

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
        if self._chance(0.04):
            return self._pick(words.PLURALS)
        name = self._qualified(self._pick(self._objects), 0.3)
        if self._chance(0.08):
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

    def _on(self, name: str) -> _Place:
        if self._chance(0.3 if name in words.HIGH_SURFACES else 0.1):
            top = f"top of {self._pick(('the ', 'the ', 'the ', ''))}{name}"
            return _Place(
                f"{self._pick(('on', 'on', 'on', 'on the', 'on the', 'to the', 'onto the'))} {top}",
                f"on the {top}",
                top,
            )
        said = self._pick(("on", "on", "on", "on", "onto", "onto", "on to", "upon", "to", "atop"))
        return _Place(f"{said} {self._the(name)}", f"on the {name}", name)

    def _in(self, name: str) -> _Place:
        said = self._pick(("in", "in", "in", "in", "into", "into", "into", "inside", "to"))
        return _Place(f"{said} {self._the(name)}", f"in the {name}", name)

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
            lambda: self._on(self._pick(words.HIGH_SURFACES)),
            lambda: self._in(self._qualified(self._pick(self._containers), 0.15)),
            lambda: self._in(self._drawer()),
            lambda: self._in(self._compartment()),
            self._beside,
        )
        return self._random.choices(makers, (23, 17, 18, 15, 13, 14))[0]()

    def _put_clause(self, thing: str, place: _Place) -> Wording:
        verb, named = self._pick(words.PUT_VERBS), self._the(thing)
        if self._chance(0.3):
            if self._chance(0.15):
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
                f"get {named} {place.said}",
                f"{named} {place.said}",
                f"move {named} from the table {place.said}",
                f"pick up {named}, carry it {place.said} and set it down",
                f"carry {named} {place.said} and {self._pick(('put', 'set'))} it down",
            )
            return _put(self._pick(forms), thing, place)
        if self._chance(0.14):
            forms = (
                f"{named} goes {place.said}",
                f"{named} should go {place.said}",
                f"i want {named} {place.said}",
                f"{place.said}, {verb} {named}",
                f"{named} {self._pick(('belongs', 'should be', 'needs to go'))} {place.said}",
                f"{self._pick(('i need', 'i would like'))} {named} {place.said}",
                f"{named} {place.said}",
                f"pick and place {named} {place.said}",
            )
            return _put(self._pick(forms), thing, place)
        particle = (
            self._pick(("down ", "over ", "back ", "away ", "up ")) if self._chance(0.08) else ""
        )
        return _put(f"{verb} {named} {particle}{place.said}", thing, place)

    def _close_clause(self, thing: str, said: str = "") -> Wording:
        return _do(self._pick(words.CLOSE).format(d=said or self._the(thing)), Act.CLOSE, thing)

    def _open_clause(self, thing: str) -> Wording:
        return _do(self._pick(words.OPEN).format(d=self._the(thing)), Act.OPEN, thing)

    def _lid_clause(self) -> Wording:
        lid = self._qualified(self._pick(words.LIDS), 0.15)
        act, forms = (
            (Act.OPEN, words.OPEN_LID) if self._chance(0.75) else (Act.CLOSE, words.CLOSE_LID)
        )
        return _do(self._pick(forms).format(d=self._the(lid)), act, lid)

    def _control_clause(self, act: Act, things: Sequence[str], forms: Sequence[str]) -> Wording:
        thing = self._qualified(self._pick(things), 0.3)
        if self._chance(0.1):
            thing += f" on the {self._pick((*words.APPLIANCES, 'panel', 'box'))}"
        return _do(self._pick(forms).format(o=self._the(thing)), act, thing)

    def _switch_clause(self) -> Wording:
        thing, way = self._pick(words.APPLIANCES), self._pick(("on", "off"))
        text = self._pick(words.SWITCH).format(o=self._the(thing), w=way)
        return Wording(text, (f"turn {way} the {thing}",), (Step(Act.TURN, thing),))

    def _into_clause(
        self, act: Act, verbs: Sequence[str], things: Sequence[str], places: Sequence[str]
    ) -> Wording:
        thing = self._qualified(self._pick(things if self._chance(0.85) else self._objects), 0.2)
        place = self._qualified(self._pick([name for name in places if name != thing]), 0.2)
        verb, named = self._pick(verbs), self._the(thing)
        start = f"{verb} {named}"
        if self._chance(0.3):
            start = f"{self._pick(words.TAKE_VERBS)} {named} and {verb.split()[0]} it"
        into = self._pick(("into", "into", "into", "in"))
        return _do(f"{start} {into} {self._the(place)}", act, thing, place)

    def _clearing_clause(self) -> Wording:
        """As a blueprint words it, which comes back as an instruction on a replan."""
        place = self._pick(("plate", self._pick(self._surfaces)))
        step = Step(Act.PUT, f"thing on the {place}", f"next to the {place}")
        return Wording(str(step), (str(step),), (step,))

    def _clause(self) -> Wording:
        """A step that leaves the gripper empty."""
        makers = (
            lambda: self._put_clause(self._object(), self._place()),
            lambda: self._close_clause(self._closable()),
            lambda: self._open_clause(self._closable()),
            self._lid_clause,
            lambda: self._control_clause(Act.TURN, words.KNOBS, words.TURN),
            lambda: self._control_clause(Act.PRESS, words.BUTTONS, words.PRESS),
            self._switch_clause,
            lambda: self._into_clause(
                Act.INSERT, words.INSERT_VERBS, words.FLAT_THINGS, words.SLOTS
            ),
            lambda: self._into_clause(Act.POUR, words.POUR_VERBS, words.VESSELS, words.BASINS),
            self._clearing_clause,
        )
        return self._random.choices(makers, (46, 11, 8, 6, 5, 6, 3, 6, 6, 2))[0]()

    def _single(self) -> Wording:
        if self._chance(0.11):
            thing = self._located() if self._chance(0.12) else self._object()
            return _do(self._pick(words.TAKE).format(o=self._the(thing)), Act.TAKE, thing)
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
        place, other, inside = self._place(), self._place(), self._in(drawer)
        within = self._pick(("in it", "inside", "into it", "inside it", "in there", "in"))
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
            self._join(self._open_clause(drawer), close_it),
            self._join(self._open_clause(drawer), self._put_clause(first, inside)),
            self._join(self._open_clause(drawer), put_within, close_it),
            _chain(
                f"{self._pick(('close', 'shut'))} the {levels[0]} and the {levels[1]}",
                *(_do("", Act.CLOSE, level) for level in levels),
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
    "press": "pressing",
    "turn": "turning",
    "pour": "pouring",
    "insert": "inserting",
}


def _gerund(clause: str) -> str:
    verb, rest = clause.split(" ", 1)
    return f"{_GERUNDS.get(verb, verb)} {rest}"
