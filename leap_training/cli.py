"""The `leap-train` command. Each subcommand imports what it needs, so that `--help` is quick."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leap_core.commands import Json, console, finish, make_app, run_app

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


@app.command()
def blueprint_data(
    out: Out,
    rows: Annotated[int, Option(min=1)] = 4000,
    scenes: Annotated[int, Option(min=1, help="Rendered pictures.")] = 24,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write generated examples for both planners, as JSONL."""
    from leap_training.blueprint_data import scene_pictures, write_dataset

    write_dataset(out, scene_pictures(scenes, seed), rows, seed)
    finish({"rows": rows}, as_json, f"Wrote {out}")


@app.command()
def blueprint(
    dataset: Annotated[Path, Argument(help="The output of `blueprint-data`.")],
    out: Out,
    start_from: Annotated[str, Option(help="An adapter to train further.")] = "",
    epochs: Annotated[int, Option(min=1)] = 1,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train the planners' LoRA adapter."""
    from leap_training.blueprint import TrainingSettings, train_adapter

    def show(update: int, updates: int, loss: float) -> None:
        console.print(f"[{update}/{updates}] loss {loss:.4f}")

    settings = TrainingSettings(start_from=start_from, epochs=epochs, seed=seed)
    losses = train_adapter(dataset, out, settings, show)
    finish({"loss": losses[-1]}, as_json, f"Wrote {out}")


def main() -> None:
    run_app(app)
