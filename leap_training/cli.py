"""The `leap-train` command. Each subcommand imports what it needs, so that `--help` is quick."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leap_core.commands import Json, finish, make_app, run_app

app = make_app("The offline half: demonstrations, disassembly and training.")

Out = Annotated[Path, Option(help="Where the result goes.")]
Seed = Annotated[int, Option(min=0)]


@app.command()
def demonstrate(
    out: Out,
    episodes: Annotated[int, Option(min=1)] = 300,
    seed: Seed = 0,
    workers: Annotated[int, Option(min=1)] = os.cpu_count() or 1,
    as_json: Json = False,
) -> None:
    """Record the scripted expert on T1 to T6 into a LeRobot data set. Resumes."""
    from leap_training.demonstrations import record_demonstrations

    record_demonstrations(out, episodes, seed, workers)
    finish({"episodes": episodes}, as_json, f"{episodes} episodes in {out}")


@app.command()
def gallery(
    out: Out, scenes: Annotated[int, Option(min=1)] = 280, seed: Seed = 7, as_json: Json = False
) -> None:
    """Build the grounder's gallery from pictures of the simulated cell."""
    from leap_training.gallery import build_gallery

    build_gallery(out, scenes, seed)
    finish({"scenes": scenes}, as_json, f"Wrote {out}")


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


def main() -> None:
    run_app(app)
