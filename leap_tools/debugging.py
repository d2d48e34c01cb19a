"""`leap replay` and `leap report`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from leap_core.commands import Json, finish
from leap_tools.options import Settings

BagPath = Annotated[Path, Argument(help="A run's folder, a rosbag2 folder, an .mcap or a .db3.")]
Remaps = Annotated[list[str] | None, Option("--remap", help="STORED:=OURS; may be repeated.")]
Task = Annotated[str, Option(help="The id of one of the bag's tasks; by default, the last.")]


def replay(
    bag: BagPath,
    check: Annotated[bool, Option("--check", help="Exit with 1 if a decision differs.")] = False,
    nodes: Annotated[str, Option(help="Those to run, with commas; by default, all that can.")] = "",
    rules: Annotated[Path | None, Option(help="Other rules for the switch monitor.")] = None,
    models: Annotated[str | None, Option(help="A file in config/, over the recorded.")] = None,
    params: Annotated[Path | None, Option(help="A ROS parameter file, over the recorded.")] = None,
    settings: Settings = None,
    remaps: Remaps = None,
    task: Task = "",
    launched_in: Annotated[str, Option(hidden=True, help="replay.launch.py's namespace.")] = "",
    as_json: Json = False,
) -> None:
    """Have nodes decide again on a recording, and show where they first differ. No arm moves."""
    from leap_tools import replay as replaying
    from leap_tools.bags.reader import Bag
    from leap_tools.bags.run import Run
    from leap_tools.client import Client

    run = Run(Bag(bag, remaps or ()), task)
    if launched_in:
        with Client(launched_in) as client:
            result = replaying.play(run, replaying.chosen_nodes(run, nodes), client)
    else:
        changes = [f"switch_monitor.rules={rules.resolve()}"] if rules else []
        result = replaying.replay(run, nodes, models, params, [*changes, *(settings or ())])
    counts = ", ".join(f"{subject} {count}" for subject, count in result["compared"].items())
    lines = [*result["notes"], f"Compared: {counts}.", *map(_line, result["differences"])]
    if result["same"]:
        lines.append("Every decision is as recorded.")
    finish(result, as_json, "\n".join(lines), success=result["same"] or not check)


def _line(difference: dict[str, Any]) -> str:
    time = "" if difference["time"] is None else f", {difference['time']:.2f} s"
    return f"Attempt {difference['attempt']}{time}, {difference['node']}: {difference['text']}"


def report(
    bag: BagPath,
    out: Annotated[Path | None, Option(help="The page; by default, beside a run's bag.")] = None,
    achieved: Annotated[
        bool | None, Option("--achieved/--not-achieved", help="Your own verdict on the task.")
    ] = None,
    remaps: Remaps = None,
    task: Task = "",
    as_json: Json = False,
) -> None:
    """Write a run's report as one HTML page, and name the likely cause of a failure."""
    from leap_tools.bags.account import account
    from leap_tools.bags.reader import Bag
    from leap_tools.bags.run import Run
    from leap_tools.report.diagnosis import diagnose
    from leap_tools.report.page import verdict, write_page

    run = Run(Bag(bag, remaps or ()), task)
    path = run.bag.path.resolve()
    out = out or (
        path.with_name("report.html") if path.name == "bag" else Path(f"{path.stem}.html")
    )
    diagnosis = diagnose(run, achieved)
    write_page(run, diagnosis, out, achieved)
    told, said = account(run), verdict(run, achieved)
    lines = [said, str(diagnosis)] if diagnosis.stage else [said]
    lines += [f"{t['name']}: {t['messages']} {t['type']}" for t in told["topics"] if not run.id]
    result = {"report": str(out), "task": run.id, "verdict": said} | asdict(diagnosis) | told
    finish(result, as_json, "\n".join([*lines, *told["notes"], f"Report: {out}"]))
