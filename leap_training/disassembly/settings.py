"""A disassembly's choices. They import no model, so a run that needs none starts at once."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

from leap_core.files import Strict
from leap_training.readers.conventions import Conventions


class Settings(Strict):
    conventions: Conventions = Conventions()
    instruction: str = ""  # for episodes that have none
    sequences: Path | None = None  # by default, the one in the output folder
    vlm: str = ""  # empty for the shipped planners
    vlm_url: str = ""
    vlm_timeout: float = Field(default=300.0, gt=0, le=600)
    masks: bool = True
    finder: Literal["gallery", "qwen2.5-vl", "qwen3-vl"] = "gallery"  # Qwen is the `vlm`
    gallery: str = ""
    tracker: Literal["sam2", "cutie"] = "sam2"  # for video without depth
    tracker_weights: str = ""
    retrack: bool = False
    rules: str = ""
    previews: bool = True
    limit: PositiveInt | None = None  # only the first episodes
    workers: PositiveInt = 1
    ray: str = ""


def model_stamp(name: str) -> str:
    """A model's name and, if it is on disk, what changes when it is trained again."""
    path = Path(name)
    files = sorted(path.glob("*.safetensors")) if name and path.is_dir() else [path]
    return f"{name} {[file.stat().st_mtime_ns for file in files if file.is_file()]}"
