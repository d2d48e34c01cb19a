"""The disassembly library: instructions with the primitives that their demonstrations showed."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import yaml
from pydantic import Field, ValidationError

from leap_core.failures import InputError
from leap_core.files import Strict, describe, read_yaml, write_text
from leap_core.primitives import Kind, Primitive

SHIPPED_LIBRARY = Path(__file__).with_name("library.yaml")

MAX_INSTRUCTION, MAX_NAME = 400, 100  # characters
MAX_PRIMITIVES = 32
Entry = tuple[str, list[Primitive]]


class _StoredPrimitive(Strict):
    kind: Kind
    object: str = Field(min_length=1, max_length=MAX_NAME)
    target: str = Field(default="", max_length=MAX_NAME)


class _StoredEntry(Strict):
    instruction: str = Field(pattern=r"\S", max_length=MAX_INSTRUCTION)
    primitives: list[_StoredPrimitive] = Field(min_length=1, max_length=MAX_PRIMITIVES)


class _LibraryFile(Strict):
    version: Literal[1]
    entries: list[_StoredEntry] = Field(min_length=1)


def load_library(path: Path = SHIPPED_LIBRARY) -> list[Entry]:
    """Read a library, or raise an `InputError` that names what is wrong with the file."""
    return [
        (entry.instruction, [Primitive(p.kind, p.object, p.target) for p in entry.primitives])
        for entry in read_yaml(path, _LibraryFile).entries
    ]


def write_library(path: Path, entries: Iterable[tuple[str, Sequence[Primitive]]]) -> None:
    """Write a library atomically. A pair that many demonstrations share is stored once."""
    distinct = dict.fromkeys((instruction, tuple(plan)) for instruction, plan in entries)
    stored = [
        {"instruction": instruction, "primitives": [vars(primitive) for primitive in plan]}
        for instruction, plan in distinct
    ]
    try:
        library = _LibraryFile.model_validate({"version": 1, "entries": stored})
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    content = library.model_dump(mode="json", exclude_defaults=True)
    write_text(path, yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=100))
