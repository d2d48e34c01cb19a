"""The command that measures what disassembly and masks each add."""

from typing import Annotated

from typer import Option, Typer

from leap_core.commands import Json, finish
from leap_training.commands.options import OutFolder, Seed, Segments

app = Typer()


@app.command()
def ablate(
    source: Segments,
    out: OutFolder,
    steps: Annotated[int, Option(min=1, help="For each variant.")] = 6000,
    trials: Annotated[int, Option(min=1, max=1000, help="Of each task and variant.")] = 5,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train the point policy with and without disassembly and masks, and score each. Resumes."""
    import cv2
    import torch

    from leap_training.ablation import study

    # More threads only slow work this small.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    table = study.ablate(source, out, steps, trials, seed)
    finish(table, as_json, study.markdown(table))
