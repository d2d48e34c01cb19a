"""The examples in VLABench's `vlm_evaluation_v1.0` folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from leap_core.failures import InputError
from leap_training.user_files import read_json, read_text

# Folder → column, in the order of LEAP's Table 1. VLABench spells the fourth in two ways.
COLUMNS = {
    "M&T": "M&T",
    "Semantic": "Sem",
    "Spatial": "Spa",
    "PhysicsLaw": "Phy",
    "PhysicalLaw": "Phy",
    "Complex": "Cpx",
    "CommonSense": "CS",
}
_UNORDERED_TASKS = {"cook_dishes", "texas_holdem"}


class _Answer(BaseModel):
    skill_sequence: Any


@dataclass(frozen=True)
class Example:
    name: str  # <dimension>/<task>/example<N>
    column: str
    instruction: str
    pictures: tuple[Path, Path]  # four views, and the same with the objects numbered
    reference: Any
    dependency: str


def read_examples(root: Path) -> list[Example]:
    """Reads all but the pixels, so that a damaged download is found before any model runs."""
    examples = []
    for task in (task for dimension in COLUMNS for task in sorted(root.glob(f"{dimension}/*"))):
        folders = [path for path in task.glob("example*") if path.name[7:].isdecimal()]
        for folder in sorted(folders, key=lambda path: int(path.name[7:])):
            pictures = (folder / "input/input.png", folder / "input/input_mask.png")
            if missing := [path for path in pictures if not path.is_file()]:
                raise InputError(f"{missing[0]} is missing")
            answer = read_json(folder / "output/operation_sequence.json", _Answer)
            examples.append(
                Example(
                    name=folder.relative_to(root).as_posix(),
                    column=COLUMNS[task.parent.name],
                    instruction=read_text(folder / "input/instruction.txt"),
                    pictures=pictures,
                    reference=answer.skill_sequence,
                    dependency="Seq-independent" if task.name in _UNORDERED_TASKS else "Sequential",
                )
            )
    if not examples:
        raise InputError(
            f"{root} has no <dimension>/<task>/example<N>; give VLABench's vlm_evaluation_v1.0 "
            f"folder, which holds {', '.join(COLUMNS)}"
        )
    return examples
