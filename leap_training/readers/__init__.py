"""Reads demonstrations in our formats and other people's."""

from pathlib import Path

from leap_core.failures import InputError
from leap_training.readers.conventions import Conventions
from leap_training.readers.demonstration import Source
from leap_training.readers.recorded import Recorded


def open_source(path: Path, conventions: Conventions) -> Source:
    source = Recorded(path)
    if not source.indices:
        raise InputError(f"{path} holds no episode")
    return source
