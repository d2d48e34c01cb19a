"""Commands that make training data in the simulator."""

import os
from typing import Annotated

from typer import Option, Typer

from leap_core.commands import Json, finish
from leap_training.commands.options import OutFile, OutFolder, Seed

app = Typer()


@app.command()
def demonstrate(
    out: OutFolder,
    episodes: Annotated[int, Option(min=1)] = 294,
    seed: Seed = 0,
    workers: Annotated[int, Option(min=1)] = len(os.sched_getaffinity(0)),
    as_json: Json = False,
) -> None:
    """Record the scripted expert on T1 to T6, P1 to P7 and X1 as a LeRobot data set. Resumes."""
    from leap_training.demonstrations import record_demonstrations

    record_demonstrations(out, episodes, seed, workers)
    finish({"episodes": episodes}, as_json, f"{episodes} episodes in {out}")


@app.command()
def gallery(
    out: OutFile, scenes: Annotated[int, Option(min=1)] = 300, seed: Seed = 7, as_json: Json = False
) -> None:
    """Build the grounder's gallery from pictures of the simulated cell."""
    from leap_training.gallery import build_gallery

    build_gallery(out, scenes, seed)
    finish({"scenes": scenes}, as_json, f"Wrote {out}")
