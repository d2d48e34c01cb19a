"""Reads demonstrations in our formats and other people's. Only the reader needed is imported."""

from itertools import islice
from pathlib import Path

from leap_core.failures import InputError
from leap_training.readers.conventions import Conventions
from leap_training.readers.demonstration import Source

_FORMATS = (
    "a folder from `leap record` or `leap-train demonstrate`, a LeRobot data set (with "
    "meta/info.json), LIBERO's .hdf5 files, or our runs' bags"
)
_DEPTHS = ("*", "*/*", "*/*/*")  # not deeper, so that a wrong folder is refused at once


def open_source(path: Path, conventions: Conventions) -> Source:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if (path / "meta/info.json").is_file() and not (path / "meta/leap").is_dir():
        from leap_training.readers.lerobot import LeRobot

        return LeRobot(path, conventions)
    source = _known_format(path)
    if given := conventions.model_dump(exclude_defaults=True):
        option = next(iter(given)).replace("_", "-")
        raise InputError(f"--{option} is for LeRobot data sets; the format of {path} settles that")
    if not source.indices:
        raise InputError(f"{path} holds no episode")
    return source


def _known_format(path: Path) -> Source:
    if (path / "meta/leap").is_dir():
        from leap_training.readers.recorded import Recorded

        return Recorded(path)
    if files := _files(path, ".hdf5", ".h5"):
        from leap_training.readers.libero import Libero

        return Libero(files)
    if files := _files(path, ".mcap", ".db3"):
        from leap_training.readers.bags import Bags

        bags = {file.parent if file.with_name("metadata.yaml").exists() else file for file in files}
        return Bags(sorted(bags))
    examples = islice((item for item in path.glob("*/*") if item.is_file()), 3)
    names = ", ".join(str(item.relative_to(path)) for item in examples)
    raise InputError(
        f"{path} is in no format that can be read{names and f' (it has files such as {names})'}. "
        f"Give {_FORMATS}; convert anything else to LeRobot"
    )


def _files(path: Path, *suffixes: str) -> list[Path]:
    found = [path] if path.is_file() else (item for depth in _DEPTHS for item in path.glob(depth))
    # A copy from a Mac has a hidden "._" twin of each file.
    return sorted(item for item in found if item.suffix.lower() in suffixes and item.name[0] != ".")
