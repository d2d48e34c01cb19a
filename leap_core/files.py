"""How files are read and written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo

from leap_core import provenance
from leap_core.documents import read_document
from leap_core.failures import InputError
from leap_core.spelling import require_known

T = TypeVar("T")
_MOST_COMPLAINTS = 8


class Strict(BaseModel):
    """Base of everything read from a user's file: immutable, finite, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def fields_by_key(cls) -> dict[str, FieldInfo]:
        fields = dict(cls.model_fields)
        for field in cls.model_fields.values():
            if isinstance(field.validation_alias, AliasChoices):
                fields |= dict.fromkeys(map(str, field.validation_alias.choices), field)
        return fields

    @model_validator(mode="wrap")
    @classmethod
    def _name_the_nearest_key(cls, given: Any, validate: Any) -> Any:
        try:
            return validate(given)
        except ValidationError as error:
            for item in error.errors():
                if item["type"] == "extra_forbidden" and len(item["loc"]) == 1:
                    require_known(str(item["loc"][0]), cls.fields_by_key(), "key")
            raise


def describe(error: ValidationError) -> str:
    """One line for each of pydantic's complaints, with the key that it is about."""
    lines = [
        f"{'.'.join(map(str, item['loc'])) or 'the top level'}: "
        + item["msg"].removeprefix("Value error, ")
        for item in error.errors()[:_MOST_COMPLAINTS]
    ]
    more = error.error_count() - len(lines)
    return "; ".join(lines + [f"and {more} more"] * bool(more))


def read_yaml(path: Path, schema: type[T]) -> T:
    """Read a YAML or JSON file into `schema`, or raise an `InputError` that names the cause."""
    content = read_document(path)
    provenance.note(path)
    try:
        return TypeAdapter(schema).validate_python(content)
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from error


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    if path.exists() and not path.is_file():  # the rename would replace a device or a pipe
        raise FileExistsError(f"{path} exists, and is not a plain file")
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
