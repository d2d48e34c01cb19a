"""Commands that train the planners."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from leap_core.commands import Json, finish
from leap_core.failures import InputError
from leap_training.commands.options import OutFolder, Seed

app = Typer()
Adapter = Annotated[str, Option(help="Folder of an adapter; by default the shipped one.")]


@app.command()
def blueprint(
    dataset: Annotated[Path, Argument(help="The output of `blueprint-data`.")],
    out: OutFolder,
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
    from pydantic import ValidationError

    from leap_core.files import describe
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


@app.command()
def blueprint_eval(
    cases: Annotated[
        str, Argument(help="development, test, fresh, independent, tasks or a YAML file.")
    ] = "test",
    layouts: Annotated[int, Option(min=1, max=1000, help="For each case.")] = 1,
    adapter: Adapter = "",
    read_picture: Annotated[bool, Option(help="Let the picture add steps.")] = True,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score both planners on instructions with known plans, in simulated scenes."""
    import yaml

    from leap_core.vlm.backend import open_backend
    from leap_planner.blueprint import BlueprintPlanner, BlueprintSettings
    from leap_training.blueprint.evaluation import CASES, read_cases, run_cases, summarise
    from primitive_assembler.planner import PlannerSettings, PrimitivePlanner

    shipped = {path.stem: path for path in CASES.glob("*.yaml")}
    chosen = read_cases(shipped.get(cases, Path(cases)))
    settings = BlueprintSettings(adapter=adapter, read_picture=read_picture)
    backend = open_backend(settings)
    planners = BlueprintPlanner(settings, backend), PrimitivePlanner(PlannerSettings(), backend)
    result = summarise(list(run_cases(*planners, chosen * layouts, seed)))
    finish(result, as_json, yaml.safe_dump(result, sort_keys=False))


@app.command()
def library_eval(
    rows: Annotated[Path, Argument(help="A JSON list of {suite, instruction, primitives}.")],
    library: Annotated[str, Option(help="The suite that makes the library.")] = "Libero-90",
    suite: Annotated[
        list[str] | None, Option(help="To score; by default Libero-90-Novel and Libero-Long.")
    ] = None,
    adapter: Adapter = "",
    as_json: Json = False,
) -> None:
    """Score the planners' sequences of primitives, with one suite alone in their library."""
    import yaml

    from leap_core.vlm.backend import VlmSettings
    from leap_training.blueprint.transfer import score_transfer

    suites = suite or ["Libero-90-Novel", "Libero-Long"]
    result = score_transfer(rows, library, suites, VlmSettings(adapter=adapter))
    finish(result, as_json, yaml.safe_dump(result, sort_keys=False))
