"""`leap demo`: one task in simulation, with its bag, video and report."""

from datetime import datetime
from pathlib import Path
from typing import Any

from leap_core.commands import console
from leap_core.failures import InputError
from leap_tools.graph import describe_graph, sim_overrides
from leap_tools.narration import narrate
from leap_tools.own_graph import private_graph
from leap_tools.report import write_report
from leap_tools.simulation import check_seed, judged_run
from robot_cell.sim.tasks import find_task, load_tasks


def run_demo(
    text: str | None,
    scene: str | None,
    seed: int,
    out: Path | None,
    models: str,
    params: Path | None,
) -> dict[str, Any]:
    check_seed(seed)
    # The physics can judge only a task whose goals it has. This picks the scene, never the plan.
    scene = scene or next((n for n, each in load_tasks().items() if each.instruction == text), "T1")
    task = find_task(scene)
    instruction = task.instruction if text is None else text
    out = (out or Path(f"runs/demo-{datetime.now().astimezone():%Y%m%d-%H%M%S}")).resolve()
    if (out / "bag").exists():
        raise InputError(f"{out} already holds a run; choose another --out")
    overrides = sim_overrides(scene, seed, routing=task.screened)
    overrides["recorder"] = {"bag": str(out / "bag")}
    console.print("Starting the nodes and loading the models (the first run downloads them)")
    with private_graph(describe_graph("sim", models, params, overrides), out / "logs") as graph:
        graph.wait_until_ready()
        if instruction == task.instruction:
            result = judged_run(graph.client, instruction, narrate)
        else:
            result = graph.client.execute(instruction, narrate).summary() | {"achieved": None}
    confirmed = "The physics agrees." if result["achieved"] else "The physics did not judge it."
    verdict = result["reason"] or f"Done. {confirmed}"
    console.print(verdict, style="green" if result["success"] else "red")
    if (out / "bag").exists():  # a task that is refused at once has none
        cause = write_report(
            out / "bag", out / "report.html", result["achieved"], out / "video.mp4"
        )
        if cause.stage:
            console.print(str(cause))
        console.print(f"Report and video: {out / 'report.html'}")
    return result | {"oracle": False, "instruction": instruction, "seed": seed, "out": str(out)}
