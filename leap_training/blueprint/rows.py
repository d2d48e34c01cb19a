"""The planners' data sets: JSONL rows of a first frame, a prompt and the steps that answer it."""

import codecs
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from leap_core.arrays import Rgb
from leap_core.failures import InputError
from leap_core.files import Strict, atomic_path, describe
from leap_core.pictures import read_picture

_Share = Annotated[float, Field(ge=0, le=1)]


class Row(Strict):
    """One example. The model reads `context`, the image and `prompt`, and writes `steps`."""

    version: Literal[1] = 1
    image: str = Field(min_length=1, description="Path of the picture, from the JSONL file")
    context: str = Field(default="", description="Text before the picture")
    prompt: str = Field(pattern=r"\S", description="Text after the picture: the instruction")
    steps: list[str] = Field(min_length=1)
    task: str = Field(default="", description="Name of the task, for reports; not shown to a model")
    points: list[tuple[_Share, _Share]] | None = Field(
        default=None,
        description="In a row that counts what `prompt` names: where each one is, as shares of "
        "the picture's width and height",
    )

    def picture(self, folder: Path) -> Rgb:
        return read_picture(folder / self.image)


def write_rows(path: Path, rows: Iterable[Row]) -> int:
    """Stream rows into a file, atomically, and return their number."""
    count = 0
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        for row in rows:
            file.write(row.model_dump_json(exclude_none=True) + "\n")
            count += 1
    return count


def read_rows(path: Path) -> list[Row]:
    """Read a data set, or raise an `InputError` that names the bad line."""
    try:
        lines = path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
    except OSError as error:
        raise InputError(f"{path}: {error}") from error
    rows = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            rows.append(Row.model_validate_json(line))
        except ValidationError as error:
            raise InputError(f"{path}, line {number}: {describe(error)}") from error
        if not (path.parent / rows[-1].image).is_file():
            raise InputError(f"{path}, line {number}: there is no picture {rows[-1].image}")
    if not rows:
        raise InputError(f"{path} has no rows")
    return rows
