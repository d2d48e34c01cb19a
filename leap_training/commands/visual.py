"""Commands that train and score the visual planner."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from leap_core.commands import Json, console, finish
from leap_core.failures import InputError
from leap_planner.visual.worlds import MAX_SIDE, Task
from leap_training.commands.options import OutFile, Seed

app = Typer()


@app.command()
def visual(
    out: OutFile,
    task: Task = Task.FROZENLAKE,
    method: Annotated[
        Literal["vprl", "vpft"], Option(help="Random walks and GRPO, or the supervised baseline.")
    ] = "vprl",
    exclude: Annotated[
        list[Path] | None, Option(help="Layouts never to train on; may be repeated.")
    ] = None,
    layouts_per_side: Annotated[int, Option(min=1, max=100_000)] = 10_000,
    steps: Annotated[int, Option(min=1, help="Updates, over both stages.")] = 5000,
    stage_1_steps: Annotated[int, Option(min=1, help="VPRL's updates on random walks.")] = 600,
    batch_size: Annotated[int, Option(min=1, max=4096, help="States in an update.")] = 64,
    run: Annotated[Path | None, Option(help="For the checkpoint; by default OUT as .run.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train a tokenizer and a model that plans in pictures. Resumes."""
    from leap_training.visual.layout_files import read_layouts
    from leap_training.visual.training import train

    excluded = []
    for path in exclude or []:
        found, layouts = read_layouts(path)
        _expect(task, found, path)
        excluded += layouts
    last = train(
        task,
        out,
        run or out.with_suffix(".run"),
        method=method,
        layouts_per_side=layouts_per_side,
        steps=steps,
        stage_1_steps=stage_1_steps,
        batch_size=batch_size,
        seed=seed,
        excluded=excluded,
        on_report=lambda report: console.print(f"step {report.step} of {steps}: {report}"),
    )
    finish(last.model_dump(), as_json, f"Wrote {out}: {last}")


@app.command()
def visual_eval(
    layouts: Annotated[
        Path | None, Option(help="JSON Lines, as the paper's; by default our generated test set.")
    ] = None,
    task: Annotated[Task | None, Option(help="By default, that of the layouts or weights.")] = None,
    side: Annotated[
        list[int] | None,
        Option(min=3, max=MAX_SIDE, help="Of generated layouts; by default the trained sides."),
    ] = None,
    weights: Annotated[Path | None, Option(help="By default, those that ship.")] = None,
    as_json: Json = False,
) -> None:
    """Score one greedy plan for each layout."""
    from leap_planner.visual.planner import VisualPlanner
    from leap_training.visual.layout_files import read_layouts
    from leap_training.visual.layouts import TRAINED_SIDES, held_out_layouts
    from leap_training.visual.scoring import score

    if layouts and side:
        raise InputError("--side is for generated layouts; leave it out with --layouts")
    if layouts:
        found, grids = read_layouts(layouts)
        task = _expect(task, found, layouts)
    if weights:
        planner = VisualPlanner.load(weights)
        task = _expect(task, planner.task, weights)
    elif task:
        planner = VisualPlanner.shipped(task)
    else:
        raise InputError("name --layouts, --task or --weights")
    if not layouts:
        sides = set(side or TRAINED_SIDES[task])
        grids = [grid for each in sides for grid in held_out_layouts(task, each)]
    result = score(planner.imagine, grids)
    rows = [*result["by_size"].items(), ("all", result)]
    finish({"task": task.value} | result, as_json, "\n".join(_line(*row) for row in rows))


@app.command()
def visual_curves(
    runs: Annotated[list[Path], Argument(help="The --run folders of `visual`.")], out: OutFile
) -> None:
    """Plot the entropy and the invalid and optimal shares of training runs."""
    from leap_training.visual.exploration import plot
    from leap_training.visual.runs import read_history

    plot(out, [read_history(run) for run in runs])


def _expect(wanted: Task | None, found: Task, path: Path) -> Task:
    if wanted and wanted is not found:
        raise InputError(f"{path} is for {found.value}, not {wanted.value}")
    return found


def _line(size: str, scores: dict[str, Any]) -> str:
    return (
        f"{size:>5}: exact match {scores['exact_match']:.3f}, progress rate "
        f"{scores['progress_rate']:.3f}; {scores['failures']} of {scores['layouts']} failed, "
        f"{sum(scores['invalid_moves'].values())} with an invalid move"
    )
