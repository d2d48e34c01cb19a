"""The two files that belong to the user. Disassembly reads them, and never writes over them."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from leap_core.files import Strict, read_yaml
from leap_core.primitives import Kind, Primitive
from primitive_assembler.library import MAX_NAME, MAX_PRIMITIVES

_CALL = re.compile(r"(\w+)\s*\(([^(),]+)(?:,([^(),]*))?\)[\s,;]*")


def parse_sequence(written: object) -> tuple[Primitive, ...]:
    """From "grasp(cup, plate) place(cup, plate)", or a list of such calls."""
    # Joined with commas, since YAML splits an unquoted [grasp(cup, plate)] at its comma.
    text = (", ".join(map(str, written)) if isinstance(written, list) else str(written)).strip()
    plan: list[Primitive] = []
    position = 0
    while position < len(text) and len(plan) <= MAX_PRIMITIVES:
        call = _CALL.match(text, position)
        if call is None or not call[2].strip():
            rest = text[position : position + 60]
            raise ValueError(f"{rest!r} is not like grasp(cup) or place(cup, plate)")
        if call[1].lower() not in {kind.value for kind in Kind}:
            raise ValueError(f"{call[1]} is none of {', '.join(kind.value for kind in Kind)}")
        thing, target = (" ".join((name or "").split()) for name in call.group(2, 3))
        if max(len(thing), len(target)) > MAX_NAME:
            raise ValueError(f"a name has at most {MAX_NAME} characters")
        plan.append(Primitive(Kind(call[1].lower()), thing, target))
        position = call.end()
    if not 1 <= len(plan) <= MAX_PRIMITIVES:
        raise ValueError(f"a sequence has 1 to {MAX_PRIMITIVES} primitives")
    return tuple(plan)


Plan = Annotated[tuple[Primitive, ...], BeforeValidator(parse_sequence)]


_Share = Annotated[float, Field(ge=0, le=1)]
Shares = tuple[_Share, _Share, _Share, _Share]  # of the picture: left, top, right and bottom


class Correction(Strict):
    frames: int | None = None  # the episode's length, in case its number comes to mean another
    instruction: str = ""
    sequence: Plan = ()
    ends: tuple[NonNegativeInt, ...] = ()
    discard: str | bool = False  # the reason, or just true
    boxes: dict[str, Shares] = Field(default_factory=dict)  # around things in the first picture

    def fits(self, plan: tuple[Primitive, ...], length: int) -> bool:
        """Whether its ends are those of such an episode."""
        ours = self.frames in (None, length)
        return ours and len(self.ends) == len(plan) > 0 and self.ends[-1] < length

    def written(self) -> dict[str, object]:
        sequence = {"sequence": " ".join(map(str, self.sequence))} if self.sequence else {}
        return self.model_dump(exclude_defaults=True) | sequence

    @model_validator(mode="after")
    def _check(self) -> "Correction":
        if any(end <= before for before, end in zip((0, *self.ends), self.ends, strict=False)):
            raise ValueError("ends are frame numbers above 0, in rising order")
        if self.ends and self.sequence and len(self.ends) != len(self.sequence):
            raise ValueError(f"{len(self.sequence)} primitives need as many ends")
        if any(box[0] > box[2] or box[1] > box[3] for box in self.boxes.values()):
            raise ValueError("a box is left, top, right and bottom, in that order")
        return self


class _Corrections(Strict):
    version: Literal[1] = 1
    episodes: dict[NonNegativeInt, Correction] | None = None


class _Sequences(Strict):
    version: Literal[1] = 1
    sequences: dict[Annotated[str, Field(pattern=r"\S")], Plan] | None = None


def read_corrections(path: Path) -> dict[int, Correction]:
    file = read_yaml(path, _Corrections | None) if path.exists() else None  # type: ignore[arg-type]
    return (file and file.episodes) or {}


def read_sequences(path: Path) -> dict[str, tuple[Primitive, ...]]:
    file = read_yaml(path, _Sequences | None)  # type: ignore[arg-type]
    return {spelling(text): plan for text, plan in ((file and file.sequences) or {}).items()}


def spelling(instruction: str) -> str:
    """Capitals, spacing and a full stop do not make it another instruction."""
    return " ".join(instruction.casefold().split()).rstrip(".")
