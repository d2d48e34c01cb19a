"""Checks of the arm, the gripper, the cameras and the calibration."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from leap_core.calibration import load_calibration
from leap_core.failures import InputError, TaskError
from leap_core.ros import topics
from leap_tools.calibration.simulated import is_simulators
from leap_tools.cell_options import CellOptions
from leap_tools.client import Client
from leap_tools.graph import NodeSpec
from leap_tools.live_cell import distortion_caveat
from leap_tools.node_settings import read_settings
from robot_cell.cameras.node import SCENE, WRIST
from robot_cell.cameras.preflight import check_cameras
from robot_cell.cameras.stream import CameraSettings
from robot_cell.hardware.node import SIMULATOR
from robot_cell.hardware.settings import GripperSettings, StatedLimits, UrSettings
from robot_cell.limits import Limits
from robot_cell.mock.emulators import Emulators
from robot_cell.preflight import Check, check_arm, check_gripper
from robot_cell.sim.model import CELL_ID
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

_PICTURE_TIMEOUT = 10.0  # s


def check_cell(
    options: CellOptions, cell: Mapping[str, NodeSpec]
) -> tuple[list[Check], str | None]:
    """The checks, and the cell's id if it has one."""
    if options.robot == "sim":
        read_settings(cell["arm"], Limits, "limits.")
        World(find_task(options.scene), options.seed).capture()
        return [Check("simulator", True, "It builds a scene and renders it.")], CELL_ID
    read_settings(cell["arm"], StatedLimits, "limits.")
    calibration, cell_id = _check_calibration(options.calibration_setting(), real=options.real)
    if not options.real:
        with Emulators(address=cell["arm"].parameters["robot_ip"]):
            return [*_check_robot(cell["arm"]), calibration], cell_id
    if options.cameras:
        cameras = check_cameras(*(read_settings(cell[n], CameraSettings) for n in (SCENE, WRIST)))
    else:
        with Client(options.namespace) as client:
            cameras = [check_camera_topics(client)]
    return [*_check_robot(cell["arm"]), *cameras, calibration], cell_id


def check_camera_topics(client: Client, timeout: float = _PICTURE_TIMEOUT) -> Check:
    """For another driver, which must be running."""
    infos = topics.SCENE_INFO, topics.WRIST_INFO
    pictures = topics.SCENE_COLOUR, topics.SCENE_DEPTH, topics.WRIST_COLOUR
    heard: dict[topics.Topic, Any] = {}
    for topic in (*infos, *pictures):
        client.node.subscribe(topic, partial(heard.__setitem__, topic))
    with suppress(TaskError):
        client.wait(lambda: len(heard) == len(infos + pictures), timeout, "pictures")
    if silent := [topic.name for topic in (*infos, *pictures) if topic not in heard]:
        trouble = f"Nothing comes on {', '.join(silent)}.", "Start your driver, and remap it."
    elif len({(heard[t].width, heard[t].height) for t in (infos[0], *pictures[:2])}) > 1:
        trouble = "The scene's depth and colour differ in size.", "Align the depth to the colour."
    else:
        caveats = filter(None, (distortion_caveat(topic, heard[topic]) for topic in infos))
        return Check("camera topics", True, " ".join(["All five are published.", *caveats]))
    return Check("camera topics", False, *trouble)


def _check_robot(arm: NodeSpec) -> list[Check]:
    settings = read_settings(arm, UrSettings)
    return [
        *check_arm(settings.robot_ip, upper_registers=settings.upper_registers),
        *check_gripper(settings.robot_ip, read_settings(arm, GripperSettings, "gripper.")),
    ]


def _check_calibration(setting: str, *, real: bool) -> tuple[Check, str | None]:
    try:
        if not setting:
            raise InputError("There is none")
        saved = None if setting == SIMULATOR else load_calibration(Path(setting).expanduser())
        cell_id = saved.cell_id if saved else CELL_ID
        if real and (cell_id == CELL_ID or (saved and is_simulators(saved))):
            raise InputError("It is the simulator's")
    except InputError as error:
        fix = "Run `leap calibrate` on this robot, and give its file as --calibration."
        return Check("calibration", False, f"{error}.", fix), None
    return Check("calibration", True, f'It is of the cell "{cell_id}".'), cell_id
