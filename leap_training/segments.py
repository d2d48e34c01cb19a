"""What disassembly leaves for each episode: an outcome and, if it was kept, its samples."""

from pathlib import Path
from typing import Literal

from leap_core.files import Strict
from leap_core.primitives import Primitive


class Outcome(Strict):
    version: Literal[1] = 1
    episode: int
    instruction: str
    cell_id: str
    fps: int
    primitives: tuple[Primitive, ...] = ()
    ends: tuple[int, ...] = ()  # the frame at which each primitive ended
    discarded: str = ""  # the reason, if it was


def outcome_path(folder: Path, index: int) -> Path:
    return folder / f"episode_{index:06d}.json"


def samples_path(folder: Path, index: int) -> Path:
    return outcome_path(folder, index).with_suffix(".safetensors")
