"""Commands that train the planners."""

from pathlib import Path
from typing import Annotated

from pydantic import ValidationError
from typer import Argument, Option, Typer

from leap_core.commands import Json, finish
from leap_core.failures import InputError
from leap_core.files import describe
from leap_training.commands.options import Out, Seed

app = Typer()


@app.command()
def blueprint(
    dataset: Annotated[Path, Argument(help="The output of `blueprint-data`.")],
    out: Out,
    model: Annotated[
        str | None, Option(help="A SmolVLM2 (the default) or Qwen3-VL, by name or folder.")
    ] = None,
    method: Annotated[str | None, Option(help="full or lora; by default the model's own.")] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", help="Changes the model's recipe: epochs=2, learning_rate=1e-4, batch=8."),
    ] = None,
    start_from: Annotated[str, Option(help="An adapter to train further.")] = "",
    validation: Annotated[
        float | None, Option(help="Share of the pictures on which a checkpoint is chosen.")
    ] = None,
    keep: Annotated[int | None, Option(help="Checkpoints to keep.")] = None,
    image_size: Annotated[int | None, Option(help="Pixels a side, for SmolVLM2.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Fine-tune a planner. Run it again to resume, or under `accelerate launch` to spread it."""
    from accelerate import PartialState

    from leap_training.blueprint.family import TrainingSettings
    from leap_training.blueprint.trainer import train

    given = {
        "model": model,
        "method": method,
        "changes": dict(change.partition("=")[::2] for change in changes or ()),
        "start_from": start_from,
        "validation": validation,
        "keep": keep,
        "image_size": image_size,
        "seed": seed,
    }
    try:
        settings = TrainingSettings.model_validate(
            {key: value for key, value in given.items() if value is not None}
        )
    except ValidationError as error:
        raise InputError(describe(error)) from error
    result = train(dataset, out, settings)
    if PartialState().is_main_process:
        finish(result, as_json, f"Wrote {out}")
