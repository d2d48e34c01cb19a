"""Options that several subcommands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leap_core.failures import InputError


def _no_folder(path: Path) -> Path:
    """Otherwise the write would fail only once the work is done."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; --out names a file")
    return path


OutFile = Annotated[Path, Option(help="The file to write.", callback=_no_folder)]
OutFolder = Annotated[Path, Option(help="The folder to write.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1)]  # the most that transformers takes
Segments = Annotated[Path, Argument(help="The output of `disassemble`.")]
