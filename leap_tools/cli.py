"""The `leap` command. Each subcommand imports what it needs, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leap_core.commands import Json, finish, make_app, run_app
from leap_tools import first_days, policies, showing
from leap_tools.bench import BENCHMARKS, run_benchmark
from leap_tools.rules import commands as rules
from leap_tools.track import track

app = make_app("Type an instruction, and a UR5e carries it out.")

Models = Annotated[str, Option(help="The name of a file in config/.")]
Params = Annotated[Path | None, Option(help="A ROS parameter file of your own.")]
Namespace = Annotated[str, Option(help="The graph's ROS namespace.")]
Seed = Annotated[int, Option(min=0, help="Decides the simulated scene.")]


@app.command()
def demo(
    text: Annotated[str | None, Argument(help="The instruction.")] = None,
    scene: Annotated[str | None, Option(help="Whose scene to lay out, such as T1.")] = None,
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
    robot: Annotated[str, Option(help="sim, mock or ur5e.")] = "sim",
    robot_ip: Annotated[str, Option(help="The UR controller's address, for ur5e.")] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Do everything but move.")] = False,
    calibration: Annotated[Path | None, Option(help="A file from `leap calibrate`.")] = None,
    cameras: Annotated[bool, Option(help="Start our RealSense driver, for ur5e.")] = True,
    scene: Annotated[str, Option(help="Whose scene to lay out, such as T1.")] = "T1",
    seed: Seed = 0,
    clock: Annotated[str, Option(help="lockstep or real_time.")] = "lockstep",
    models: Models = "cpu",
    params: Params = None,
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
    keep_up(describe_graph(robot, models, params, overrides, cameras=cameras), namespace)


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


@app.command("eval")
def evaluate(
    suite: Annotated[
        str, Argument(help="trained, novel, composed, primitives, blocked or disturbed.")
    ],
    trials: Annotated[int, Option(min=1, max=10_000, help="Of each task.")] = 10,
    seed: Annotated[int, Option(min=0, help="The first trial's; the rest count up.")] = 0,
    policy_delay: Annotated[float, Option(min=0, max=0.7, help="Added latency, s.")] = 0.0,
    out: Annotated[Path | None, Option(help="Folder of trials, to resume from.")] = None,
    models: Models = "cpu",
    params: Params = None,
    settings: Annotated[
        list[str] | None, Option("--set", help="NODE.PARAMETER=VALUE; may be repeated.")
    ] = None,
    workers: Annotated[int, Option(min=1, max=16, help="Graphs side by side, 5 GB each.")] = 1,
    as_json: Json = False,
) -> None:
    """Run a suite in simulation. The same command resumes an interrupted run."""
    from leap_tools import evaluation

    result = evaluation.evaluate(
        suite, trials, seed, policy_delay, out, models, params, settings or (), workers
    )
    rates = "  ".join(f"{task} {rate:.2f}" for task, rate in result["tasks"].items())
    total = f"{result['success_rate']:.2f} of {result['trials']} trials, in {result['seconds']} s"
    finish(result, as_json, f"{rates}\n{suite}: {total}")


@app.command()
def bench(
    name: Annotated[str, Argument(help=", ".join(BENCHMARKS) + ".")],
    weights: Annotated[str | None, Option(help="For cutie: a checkpoint; else random.")] = None,
    data: Annotated[Path | None, Option(help="For tracker: where davis_bmx_trees is.")] = None,
    part: Annotated[str | None, Option(help="For tracker: episodes, video or memory.")] = None,
    as_json: Json = False,
) -> None:
    """Run one benchmark, beside its baseline."""
    result = run_benchmark(name, weights=weights, data=data, part=part)
    finish(result, as_json, "\n".join(f"{key}: {value}" for key, value in result.items()))


for command in (
    first_days.doctor,
    first_days.calibrate,
    first_days.record,
    showing.point,
    showing.teach,
    policies.serve,
    policies.open_loop,
):
    app.command()(command)
app.command()(track)
app.add_typer(rules.app, name="rules")


def main() -> None:
    run_app(app)
