"""Commands that train policies, or prepare their data."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

from leap_core.commands import Json, finish
from leap_core.parallel import WORKERS
from leap_training.commands.options import OutFile, OutFolder, Seed, Segments

app = Typer()


@app.command()
def policy(
    source: Segments,
    out: OutFile,
    steps: Annotated[int | None, Option(min=1, help="By default, the policy's own.")] = None,
    batch_size: Annotated[int | None, Option(min=1, help="Over all processes.")] = None,
    images: Annotated[bool, Option(help="The image policy, even if the data has depth.")] = False,
    learning_rate: Annotated[float, Option(min=1e-6, max=1)] = 2e-3,
    held_out: Annotated[float, Option(min=0, max=0.5, help="Share of the episodes.")] = 0.05,
    run: Annotated[
        Path | None, Option(help="For the checkpoint and the curves; by default OUT as .run.")
    ] = None,
    start_from: Annotated[Path | None, Option(help="A point policy to train further.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train the point policy or, on data without depth, the image policy. Resumes."""
    from leap_training.policy import train_policy

    last = train_policy(
        source,
        out,
        steps,
        batch_size,
        seed,
        images=images,
        run=run,
        learning_rate=learning_rate,
        held_out=held_out,
        start_from=start_from,
    )[-1]
    if os.environ.get("RANK", "0") == "0":
        finish(last.model_dump(mode="json"), as_json, f"Wrote {out}: {last}")


@app.command()
def export(
    source: Segments,
    out: OutFolder,
    layout: Annotated[
        Literal["openpi", "lerobot", "openvla", "oft"],
        Option("--format", help="LeRobot v2.1 for openpi, v3.0 for lerobot, RLDS for the others."),
    ],
    rate: Annotated[
        int | None, Option(min=1, max=100, help="Hz; by default 10, and 5 for openvla.")
    ] = None,
    direct: Annotated[
        bool, Option(help="The baseline: whole episodes and instructions, and no masks.")
    ] = False,
    workers: Annotated[int, Option(min=1, max=256)] = WORKERS,
    as_json: Json = False,
) -> None:
    """Write the canonical data set for fine-tuning a large policy, with its contract."""
    from leap_training.export import writing

    done = writing.export(source, out, layout, rate, direct=direct, workers=workers)
    lines = [f"Skipped {reason}" for reason in done.skipped.values()]
    lines += [f"Wrote {done.episodes} episodes, {done.frames} frames and contract.yaml to {out}"]
    finish(asdict(done), as_json, "\n".join(lines))
