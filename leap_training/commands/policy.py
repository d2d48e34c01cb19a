"""Commands that train policies, or prepare their data."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from leap_core.commands import Json, finish
from leap_training.commands.options import Out, Seed

app = Typer()


@app.command()
def policy(
    source: Annotated[Path, Argument(help="The output of `disassemble`.")],
    out: Out,
    steps: Annotated[int, Option(min=50)] = 14_000,
    batch_size: Annotated[int, Option(min=1)] = 1024,
    learning_rate: Annotated[float, Option(min=1e-6, max=1)] = 2e-3,
    held_out: Annotated[float, Option(min=0, max=0.5, help="Share of the episodes.")] = 0.05,
    run: Annotated[
        Path | None, Option(help="For the checkpoint and the curves; by default OUT as .run.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train a small policy, on a GPU if there is one. Resumes."""
    from leap_training.policy import train_policy

    last = train_policy(
        source,
        out,
        steps,
        batch_size,
        seed,
        run=run,
        learning_rate=learning_rate,
        held_out=held_out,
    )[-1]
    if os.environ.get("RANK", "0") == "0":
        finish(last.model_dump(mode="json"), as_json, f"Wrote {out}: {last}")
