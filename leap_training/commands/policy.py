"""Commands that train policies, or prepare their data."""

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
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train the small policy, on a GPU if there is one."""
    from leap_training.policy import train_policy

    loss = train_policy(source, out, steps, batch_size, seed)
    finish({"loss": loss}, as_json, f"Wrote {out}; the loss ended at {loss:.4f}")
