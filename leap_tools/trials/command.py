"""The command line of `leap eval`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leap_core.commands import Json, finish
from leap_tools.options import (
    CalibrationFile,
    Cameras,
    Models,
    Namespace,
    Params,
    RobotIp,
    Settings,
)


class Record(str, Enum):
    REPORTS = "reports"
    FAILURES = "failures"
    BAGS = "bags"
    NONE = "none"


_SUITES = (
    "trained, novel, composed, primitives, blocked, disturbed or obstacle; libero-spatial, "
    "-object, -goal, -90, -long or -novel; one task, such as T1 or libero-goal:3; or a suite "
    "file of your own."
)
_RECORD = "Keep a bag and a report of each trial, or of failures only; bags alone; or nothing."


def evaluate(
    suite: Annotated[str, Argument(help=_SUITES)],
    trials: Annotated[
        int | None,
        Option(min=1, max=10_000, help="Of each task and set-up; else the file's, or 10."),
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="The first trial's; the rest count up.")] = None,
    policy_delay: Annotated[float, Option(min=0, max=0.7, help="Added latency, s.")] = 0.0,
    out: Annotated[Path | None, Option(help="Folder of trials, to resume from.")] = None,
    models: Models = "cpu",
    params: Params = None,
    settings: Settings = None,
    workers: Annotated[int, Option(min=1, max=16, help="Graphs side by side, 5 GB each.")] = 1,
    record: Annotated[Record, Option(help=_RECORD)] = Record.REPORTS,
    robot: Annotated[str, Option(help="sim; or mock or ur5e, with an operator.")] = "sim",
    robot_ip: RobotIp = "",
    calibration: CalibrationFile = None,
    cameras: Cameras = True,
    namespace: Namespace = "",
    libero_python: Annotated[
        str, Option(envvar="LEAP_LIBERO_PYTHON", help="The interpreter that has LIBERO.")
    ] = "",
    reset_between_steps: Annotated[
        bool, Option("--reset-between-steps", help="LIBERO: reset the arm after each sub-task.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run a suite of trials. The same command resumes an interrupted run."""
    from leap_tools.trials import running
    from leap_tools.trials.setups import Choices

    choices = Choices(
        robot=robot,
        robot_ip=robot_ip,
        calibration=calibration,
        cameras=cameras,
        namespace=namespace,
        models=models,
        params=params,
        settings=tuple(settings or ()),
        policy_delay=policy_delay,
        libero_python=libero_python,
        reset_between_steps=reset_between_steps,
    )
    result = running.run_suite(suite, choices, trials, seed, out, workers, record)
    finish(result, as_json, running.in_words(result))
