"""Commands that train the planners."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from leap_core.commands import Json, console, finish
from leap_training.commands.options import Out, Seed

app = Typer()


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
