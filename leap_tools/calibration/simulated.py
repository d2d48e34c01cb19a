"""Shots rendered in the simulated cell, posed as roughly as a person would pose them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats
from leap_core.calibration import Calibration
from leap_core.geometry import about_z, angle_between, make_pose, tool_down
from leap_tools.calibration import board
from leap_tools.calibration.fit import Cameras
from leap_tools.calibration.shots import CalibrationError, Shot, take_shot
from robot_cell import kinematics
from robot_cell.sim.model import SCENE_CAMERA, WRIST_CAMERA, quaternion
from robot_cell.sim.props import PROPS
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import Board, World

_PLACES = ((0.42, -0.3), (0.66, -0.28), (0.62, 0.02))  # m
_SHOTS_PER_PLACE = 6
_ATTEMPTS = 40
_SAME_PLACE = 5.0  # mm
_TURNS = np.radians((25, 25, 45))  # the most about the tool's x, y and z


def simulated_shots(seed: int, print_scale: float = 1.0) -> Iterator[Shot]:
    rng = np.random.default_rng(seed)
    width, height = np.multiply(board.PAPER, print_scale)
    world = World(find_task("T1"), seed, board=Board(board.page(), width, height, np.eye(4)))
    _clear_table(world)
    for place in _PLACES:
        middle = np.append(place + rng.uniform(-0.03, 0.03, 2), 0.003)
        world.data.mocap_pos[0] = middle
        world.data.mocap_quat[0] = quaternion(make_pose(middle, about_z(rng.uniform(-3, 3))))
        yield from islice(_shots_of(world, middle, rng), _SHOTS_PER_PLACE)


def true_errors(cameras: Cameras) -> dict[str, float]:
    """Against the simulator's own cameras."""
    errors = {}
    pairs = {"scene": (cameras.scene, SCENE_CAMERA), "wrist": (cameras.wrist, WRIST_CAMERA)}
    for name, (found, true) in pairs.items():
        errors[f"{name}_error_mm"] = round(1000 * float(np.linalg.norm((found - true)[:3, 3])), 2)
        errors[f"{name}_error_deg"] = round(float(np.degrees(angle_between(found, true))), 3)
    return errors


def is_simulators(saved: Calibration) -> bool:
    """Whatever name it has been given."""
    errors = true_errors(Cameras(saved.scene_camera, saved.wrist_camera, board.SQUARE))
    return max(errors["scene_error_mm"], errors["wrist_error_mm"]) < _SAME_PLACE


def _clear_table(world: World) -> None:
    for placement in world.layout.placements:
        body = world.model.body(placement.name)
        if PROPS[placement.name].loose:
            world.data.joint(body.jntadr[0]).qpos[2] = -1
        elif placement.name != "cabinet":
            body.pos[2] = -1


def _shots_of(world: World, middle: Floats, rng: np.random.Generator) -> Iterator[Shot]:
    home = world.read().joints
    for _ in range(_ATTEMPTS):
        rotation = tool_down() @ Rotation.from_rotvec(rng.uniform(-_TURNS, _TURNS)).as_matrix()
        position = middle - rng.uniform(0.22, 0.42) * rotation[:, 2] + rng.uniform(-0.03, 0.03, 3)
        joints = kinematics.inverse(make_pose(position, rotation), home)
        if joints is not None:
            world.data.qpos[:6] = joints
            mujoco.mj_kinematics(world.model, world.data)
            with suppress(CalibrationError):  # the arm hides the board: try another pose
                yield take_shot(kinematics.forward(joints), *world.capture())
