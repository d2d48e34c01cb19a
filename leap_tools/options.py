"""The options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from leap_core.failures import InputError


def _checked_namespace(given: str) -> str:
    namespace = given.rstrip("/")
    if not re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", namespace, re.ASCII):
        rule = "each part has letters, digits and _ alone, and no digit first"
        raise InputError(f"{given!r} is no ROS namespace: {rule}")
    return namespace


CalibrationFile = Annotated[Path | None, Option(help="The file that `leap calibrate` writes.")]
Cameras = Annotated[bool, Option(help="Use our RealSense driver, for ur5e.")]
Models = Annotated[str, Option(help="The name of a file in config/.")]
Namespace = Annotated[str, Option(help="The graph's ROS namespace.", callback=_checked_namespace)]
Params = Annotated[Path | None, Option(help="A ROS parameter file of your own.")]
RobotIp = Annotated[str, Option(help="The UR controller's address, for ur5e.")]
Scene = Annotated[str, Option(help="A task, such as T1, or FILE.yaml:TASK.")]
Seed = Annotated[int, Option(min=0, help="Decides what is simulated.")]
Settings = Annotated[
    list[str] | None, Option("--set", help="NODE.PARAMETER=VALUE; may be repeated.")
]
