"""A disassembly's choices. They import no model, so a run that needs none starts at once."""

from pathlib import Path
from typing import Literal

from leap_core.files import Strict
from leap_training.readers.conventions import Conventions


class Settings(Strict):
    conventions: Conventions = Conventions()
    sequences: Path | None = None  # by default, the one in the output folder
    vlm: str = ""  # empty for the shipped planners
    vlm_url: str = ""
    vlm_timeout: float = 300.0
    masks: bool = True
    finder: Literal["gallery", "qwen2.5-vl", "qwen3-vl"] = "gallery"  # Qwen is the `vlm`
    gallery: str = ""
    tracker: Literal["sam2", "cutie"] = "sam2"  # for video without depth
    tracker_weights: str = ""
    retrack: bool = False
    rules: str = ""
    limit: int | None = None  # only the first episodes
    workers: int = 1
    ray: str = ""
