"""The `leap` command. Each subcommand imports what it needs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leap_core import stop_line
from leap_core.commands import Json, finish, make_app, run_app
from leap_tools import debugging, first_days, policies, showing
from leap_tools.benchmarks import BENCHMARKS, run_benchmark
from leap_tools.options import (
    CalibrationFile,
    Cameras,
    Models,
    Namespace,
    Params,
    RobotIp,
    Scene,
    Seed,
)
from leap_tools.rules import commands as rules
from leap_tools.track import track
from leap_tools.trials.command import evaluate

app = make_app("Type an instruction, and a UR5e carries it out.")


@app.command()
def demo(
    text: Annotated[str | None, Argument(help="The instruction.")] = None,
    scene: Annotated[str | None, Option(help="A task, such as T1, or FILE.yaml:TASK.")] = None,
    seed: Seed = 0,
    out: Annotated[Path | None, Option(help="Folder for the report, video and bag.")] = None,
    models: Models = "cpu",
    params: Params = None,
    as_json: Json = False,
) -> None:
    """Run one task in simulation."""
    from leap_tools.demo import run_demo

    result = run_demo(text, scene, seed, out, models, params)
    finish(result, as_json, success=result["success"])


@app.command()
def up(
    robot: Annotated[str, Option(help="sim, mock, ur5e or libero.")] = "sim",
    robot_ip: RobotIp = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Do everything but move.")] = False,
    calibration: CalibrationFile = None,
    cameras: Cameras = True,
    scene: Scene = "T1",
    seed: Seed = 0,
    clock: Annotated[str, Option(help="lockstep or real_time.")] = "lockstep",
    models: Models = "cpu",
    params: Params = None,
    nodes: Annotated[str, Option(help="Start only these: models, cell, or nodes' names.")] = "",
    namespace: Namespace = "",
) -> None:
    """Start the graph, and keep it up until Ctrl-C."""
    from leap_tools.graph import describe_graph, robot_overrides
    from leap_tools.operator import keep_up

    overrides = robot_overrides(
        robot,
        robot_ip,
        dry_run=dry_run,
        calibration=calibration,
        task=scene,
        seed=seed,
        clock=clock,
    )
    graph = describe_graph(robot, models, params, overrides, cameras=cameras, nodes=nodes)
    keep_up(graph, namespace, whole=not nodes)


@app.command()
def do(text: str, namespace: Namespace = "", as_json: Json = False) -> None:
    """Send a task to the running graph. Ctrl-C cancels it."""
    from leap_tools.operator import do_task

    result = do_task(text, namespace)
    finish(result, as_json, result["reason"] or "Done.", success=result["success"])


def _press(service: str, namespace: str, as_json: bool) -> None:
    from leap_core.ros import topics
    from leap_tools.client import Client

    with Client(namespace) as client:
        success, message = client.trigger(getattr(topics, service))
    finish({"success": success, "message": message}, as_json, message, success=success)


@app.command()
def accept(namespace: Namespace = "", as_json: Json = False) -> None:
    """Accept the plan that is waiting."""
    _press("ACCEPT", namespace, as_json)


@app.command()
def stop(namespace: Namespace = "", as_json: Json = False) -> None:
    """Stop the arm until `leap reset`. This is not an emergency stop."""
    stop_line.pull(namespace)  # at once; the service confirms it, and reaches another machine
    _press("STOP", namespace, as_json)


@app.command()
def reset(namespace: Namespace = "", as_json: Json = False) -> None:
    """Clear a latched stop."""
    _press("RESET", namespace, as_json)


@app.command()
def plan(
    text: str,
    image: Annotated[Path | None, Option(help="By default, the demo's scene.")] = None,
    models: Models = "cpu",
    params: Params = None,
    as_json: Json = False,
) -> None:
    """Plan without moving."""
    from leap_tools.planning import plan_only

    blueprint, primitives = plan_only(text, image, models, params)
    rows = [{"name": p.kind.value, "object": p.object, "target": p.target} for p in primitives]
    lines = [f"{number}. {step}" for number, step in enumerate(blueprint, 1)]
    summary = "\n".join([*lines, ", ".join(map(str, primitives))])
    finish({"blueprint": blueprint, "primitives": rows}, as_json, summary)


app.command("eval")(evaluate)


@app.command()
def bench(
    name: Annotated[str, Argument(help=", ".join(BENCHMARKS) + ".")],
    weights: Annotated[str | None, Option(help="For cutie: a checkpoint; else random.")] = None,
    data: Annotated[
        Path | None, Option(help="For tracker: outside data. For report: a run.")
    ] = None,
    part: Annotated[str | None, Option(help="For tracker, faults and diagnosis: a part.")] = None,
    out: Annotated[Path | None, Option(help="For faults and diagnosis: resumes here.")] = None,
    seed: Annotated[
        int | None, Option(min=0, help="For faults, diagnosis, planner and rules.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run one benchmark, beside its baseline."""
    result = run_benchmark(name, weights=weights, data=data, part=part, out=out, seed=seed)
    finish(result, as_json, "\n".join(f"{key}: {value}" for key, value in result.items()))


for command in (
    first_days.doctor,
    first_days.calibrate,
    first_days.record,
    showing.point,
    showing.snapshot,
    showing.teach,
    debugging.replay,
    debugging.report,
    policies.serve,
    policies.open_loop,
    track,
):
    app.command()(command)
app.add_typer(rules.app, name="rules")


def main() -> None:
    run_app(app)


if __name__ == "__main__":
    main()
