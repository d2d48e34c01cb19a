"""How files are read and written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from leap_core import provenance
from leap_core.failures import InputError

T = TypeVar("T")


class Strict(BaseModel):
    """Base of everything read from a user's file: immutable, finite, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def describe(error: ValidationError) -> str:
    """One line for each of pydantic's complaints, with the key that it is about."""
    return "; ".join(
        f"{'.'.join(map(str, item['loc'])) or 'the top level'}: {item['msg']}"
        for item in error.errors()
    )


def read_yaml(path: Path, schema: type[T]) -> T:
    """Read a YAML or JSON file into `schema`, or raise an `InputError` that names the cause."""
    try:
        provenance.note(path)
        return TypeAdapter(schema).validate_python(yaml.safe_load(path.read_bytes()))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {error}") from error


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())  # or a power cut could leave the new name on an empty file
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
