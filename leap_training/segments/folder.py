"""The layout of a disassembly's folder."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from leap_core.failures import InputError
from leap_core.files import Strict, atomic_path, describe, read_yaml
from leap_core.primitives import Primitive
from leap_training.readers.conventions import Conventions

OUTCOMES, ORIGIN, LIBRARY = "outcomes.jsonl", "source.json", "library.yaml"
SEQUENCES, CORRECTIONS, REVIEW = "sequences.yaml", "corrections.yaml", "review.html"
PLAN, MOTION, MASKS = "plan.json", "motion.npz", "masks.npz"
MaskKind = Literal["depth", "video", "none"]
Arrays = dict[str, NDArray[Any]]


class Origin(Strict):
    """Where the pictures are. The folder holds everything else."""

    version: Literal[1] = 1
    path: Path
    conventions: Conventions


class Outcome(Strict):
    """Primitive k has the frames from `ends[k - 1]` up to `ends[k]`; the last one has the rest."""

    version: Literal[2] = 2
    episode: int
    name: str = ""  # in the source, where it has one
    instruction: str = ""
    cell_id: str = ""
    fps: float = 0.0
    length: int = 0
    cameras: tuple[Literal["scene", "wrist"], ...] = ()
    primitives: tuple[Primitive, ...] = ()
    sequenced_by: str = ""
    ends: tuple[int, ...] = ()  # fewer than the primitives, if the rules did not get through
    corrected: bool = False  # the ends are the user's
    idle: tuple[tuple[int, int], ...] = ()  # start and stop of each stretch that training skips
    masks: MaskKind = "none"
    no_masks: str = ""  # the reason, if there are none
    discarded: str = ""  # the reason, if it was
    preview: str = ""  # the review page's video, in the episode's folder
    fingerprint: str = ""  # of the episode in the source
    masks_key: str = ""  # of all that went into the masks
    rules_digest: str = ""


def episode_folder(folder: Path, index: int) -> Path:
    return folder / "episodes" / f"{index:06d}"


def read_origin(folder: Path) -> Origin:
    return read_yaml(folder / ORIGIN, Origin)


def read_outcomes(folder: Path) -> Iterator[Outcome]:
    """Those of the last run that finished, in order, the discarded ones too."""
    path = folder / OUTCOMES
    if not path.is_file():
        raise InputError(f"{folder} has no {OUTCOMES}: let `leap-train disassemble` finish there")
    with path.open("rb") as lines:
        try:
            yield from map(Outcome.model_validate_json, lines)
        except ValidationError as error:
            raise InputError(f"{path}: {describe(error)}; disassemble again") from error


def digest(*inputs: object) -> str:
    """A short name for what went into a result. A path stands for its file's content."""
    parts = [
        item.read_bytes() if isinstance(item, Path) else repr(item).encode() for item in inputs
    ]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with atomic_path(path) as scratch:
        np.savez_compressed(scratch, **arrays)


def load_arrays(path: Path, only: tuple[str, ...] | None = None) -> Arrays:
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as file:
            return {name: file[name] for name in file if only is None or name in only}
    except (OSError, ValueError, EOFError, BadZipFile, ZlibError) as error:
        raise InputError(f"{path} cannot be read, so disassemble again: {error}") from error


def cached_arrays(path: Path, make: Callable[[], Arrays]) -> Arrays:
    """A file that is missing or damaged is made anew."""
    with suppress(InputError):
        return load_arrays(path)
    save_arrays(path, arrays := make())
    return arrays
