"""Text and JSON files from outside, which may be too large for `read_yaml` to be quick."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from leap_core.failures import InputError
from leap_core.files import describe

T = TypeVar("T")


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text: {error}") from error


def read_json(path: Path, schema: type[T]) -> T:
    try:
        return TypeAdapter(schema).validate_python(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)[:500]}") from error
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as JSON: {error}") from error
