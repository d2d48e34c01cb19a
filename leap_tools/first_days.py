"""The options of `leap doctor`, `leap calibrate` and `leap record`."""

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
    Scene,
    Seed,
)

Robot = Annotated[str, Option(help="sim, mock or ur5e.")]


def doctor(
    robot: Robot = "sim",
    robot_ip: RobotIp = "",
    calibration: CalibrationFile = None,
    cameras: Cameras = True,
    models: Models = "cpu",
    params: Params = None,
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Check everything that a task needs, without moving anything."""
    from leap_tools.cell_options import CellOptions
    from leap_tools.doctor.command import examine

    options = CellOptions(robot, robot_ip, calibration, params, cameras, namespace)
    result, text = examine(options, models)
    finish(result, as_json, text, success=result["success"])


def calibrate(
    robot: Robot = "sim",
    robot_ip: RobotIp = "",
    calibration: CalibrationFile = None,
    cell_id: Annotated[str, Option(help="A name for the cell, the first time.")] = "",
    check: Annotated[bool, Option("--check", help="Only look for a bumped camera.")] = False,
    board: Annotated[Path | None, Option(help="Only write the board to this PDF.")] = None,
    cameras: Cameras = True,
    seed: Seed = 0,
    params: Params = None,
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Find both cameras' poses with a printed board. Only you move a real arm."""
    if board:
        from leap_tools.calibration.board import save_board

        save_board(board)
        finish({"board": str(board)}, as_json, f"Print {board} on A3, and glue it to a flat plate.")
        return
    from leap_tools.calibration import command
    from leap_tools.cell_options import CellOptions

    options = CellOptions(robot, robot_ip, calibration, params, cameras, namespace, seed=seed)
    result, text = command.check(options) if check else command.calibrate(options, cell_id)
    finish(result, as_json, text, success=result["success"])


def record(
    dataset: Annotated[Path, Argument(help="A new folder, or a data set to add to.")],
    instruction: Annotated[str, Argument(help="What these episodes show.")],
    device: Annotated[str, Option(help="keyboard, gamepad, spacemouse or freedrive.")] = "keyboard",
    facing: Annotated[float, Option(help="Where you look, in degrees from the base's x.")] = 0.0,
    robot: Robot = "sim",
    robot_ip: RobotIp = "",
    calibration: CalibrationFile = None,
    cameras: Cameras = True,
    scene: Scene = "T1",
    seed: Seed = 0,
    params: Params = None,
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Record teleoperated demonstrations into a LeRobot data set."""
    from leap_tools.cell_options import CellOptions
    from leap_tools.recording import session

    options = CellOptions(robot, robot_ip, calibration, params, cameras, namespace, scene, seed)
    result = session.record(dataset, instruction, device, facing, options)
    finish(result, as_json, f"{dataset} has {result['episodes']} episodes.")
