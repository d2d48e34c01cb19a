"""Commands that cut demonstrations into primitives."""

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
    gallery: Annotated[str, Option(help="By default, the shipped one.")] = "",
    rules: Annotated[str, Option(help="By default, the shipped ones.")] = "",
    as_json: Json = False,
) -> None:
    """Cut demonstrations into masked primitives, and write their library. Resumes."""
    from leap_training import disassembly
    from mask_tracker.grounder import GrounderSettings
    from primitive_assembler.monitor import MonitorSettings

    settings = GrounderSettings(gallery=gallery), MonitorSettings(rules=rules)
    outcomes = disassembly.disassemble(source, out, *settings)
    discarded = {item.episode: item.discarded for item in outcomes if item.discarded}
    kept = len(outcomes) - len(discarded)
    lines = [f"Episode {index}: {reason}" for index, reason in discarded.items()]
    text = "\n".join([*lines, f"Kept {kept} of {len(outcomes)} episodes in {out}"])
    finish({"kept": kept, "discarded": discarded}, as_json, text, success=kept > 0)
