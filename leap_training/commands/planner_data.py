"""Commands that make the planners' data, and score planners."""

from typing import Annotated

from typer import Option, Typer

from leap_core.commands import Json, finish
from leap_training.commands.options import Out, Seed

app = Typer()


@app.command()
def blueprint_data(
    out: Out,
    rows: Annotated[int, Option(min=1)] = 4000,
    scenes: Annotated[int, Option(min=1, help="Rendered pictures.")] = 24,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write generated examples for both planners, as JSONL."""
    from leap_training.blueprint.simulated import scene_pictures, write_dataset

    write_dataset(out, scene_pictures(scenes, seed), rows, seed)
    finish({"rows": rows}, as_json, f"Wrote {out}")
