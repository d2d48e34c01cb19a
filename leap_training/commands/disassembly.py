"""Commands that cut demonstrations into primitives."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from leap_core.commands import Json, finish
from leap_training.commands.options import Out

app = Typer()


@app.command()
def disassemble(
    source: Annotated[Path, Argument(help="A recorded data set.")],
    out: Out,
    sequences: Annotated[Path | None, Option(help="By default, the one in --out.")] = None,
    gallery: Annotated[str, Option(help="By default, the shipped one.")] = "",
    retrack: Annotated[bool, Option("--retrack", help="Ignore the masks kept so far.")] = False,
    rules: Annotated[str, Option(help="By default, the shipped ones.")] = "",
    limit: Annotated[int | None, Option(min=1, help="Only the first episodes.")] = None,
    workers: Annotated[int, Option(min=1)] = 2,
    as_json: Json = False,
) -> None:
    """Cut demonstrations into masked primitives, and write their library. Resumes."""
    from leap_training import disassembly

    settings = disassembly.Settings(
        sequences=sequences,
        gallery=gallery,
        retrack=retrack,
        rules=rules,
        limit=limit,
        workers=workers,
    )
    summary = disassembly.disassemble(source, out, settings)
    lines = [f"Episode {index}: {reason}" for index, reason in summary.discarded.items()]
    lines += [f"Episode {index} has no masks: {why}" for index, why in summary.no_masks.items()]
    lines.append(f"Kept {summary.kept} of {summary.episodes} episodes in {out}")
    finish(asdict(summary), as_json, "\n".join(lines), success=summary.kept > 0)
