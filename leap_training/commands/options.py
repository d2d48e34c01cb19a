"""Options that several subcommands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Out = Annotated[Path, Option(help="Where the result goes.")]
Seed = Annotated[int, Option(min=0)]
