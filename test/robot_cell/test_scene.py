from dataclasses import replace
from itertools import islice

import mujoco
import numpy as np
import pytest

from leap_core.failures import InputError
from leap_core.geometry import invert, transform
from leap_training.expert import Expert, perform
from robot_cell import kinematics
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.layout import draw_layout
from robot_cell.sim.model import SCENE_CAMERA
from robot_cell.sim.tasks import find_task, load_tasks
from robot_cell.sim.world import World


@pytest.mark.parametrize("name", ["T3", "T4", "T10", "P1", "P2", "P3", "P4", "P5", "P7", "X1"])
def test_a_task_can_be_done_by_contact_alone_and_gently(name):
    world = World(find_task(name), 0)
    assert len(truth.unmet_goals(world)) == len(world.task.goals)
    assert mujoco.mjtEq.mjEQ_WELD not in world.model.eq_type
    cell = SimulatedCell(world, Limits())
    for action in islice(Expert(cell).actions(), 300):
        perform(cell, action)
        assert np.linalg.norm(world.read().force) < 40
    assert cell.controller.latched is None
    assert truth.unmet_goals(world) == []
    if name == "T4":
        world.task = world.task.model_copy(update={"goals": (("cube", "right compartment"),)})
        assert truth.unmet_goals(world) == ["the cube is not at the right compartment"]


def test_no_task_starts_done():
    for task in load_tasks().values():
        assert truth.unmet_goals(World(task, 1)), task.instruction


def test_seeds_spread_every_loose_thing_over_more_than_20_by_20_cm():
    for task in map(find_task, ("T1", "T9", "P4", "P5")):
        placements = [p for seed in range(40) for p in draw_layout(task, seed).placements]
        for thing in task.things:
            poses = np.array([(p.x, p.y, p.yaw) for p in placements if p.name == thing])
            assert (np.ptp(poses, axis=0) > (0.25, 0.25, 4)).all()


def test_the_left_cup_is_on_the_left_of_the_picture():
    for seed in range(20):
        placed = {p.name: (p.x, p.y, 0) for p in draw_layout(find_task("B3"), seed).placements}
        left, right = transform(
            invert(SCENE_CAMERA), np.array([placed["left cup"], placed["right cup"]])
        )
        assert left[0] / left[2] < right[0] / right[2]


def test_a_table_that_is_too_full_is_refused():
    task = find_task("T1").model_copy(update={"fixtures": ("caddy",) * 6})
    with pytest.raises(InputError, match="no room"):
        draw_layout(task, 0)


def test_our_kinematics_are_the_simulators():
    world, rng = World(find_task("T1"), 0), np.random.default_rng(0)
    for joints in rng.uniform(-3, 3, (50, 6)):
        world.data.qpos[:6] = joints
        mujoco.mj_kinematics(world.model, world.data)
        tool = kinematics.forward(joints)
        np.testing.assert_allclose(tool[:3, 3], world.data.site("2f85/pinch").xpos, atol=1e-6)


def test_depth_is_what_mujocos_own_rays_find_with_noise_and_holes():
    world = World(find_task("T3"), 0)
    scene, wrist = world.capture()
    assert wrist.depth is None
    eye, errors = scene.camera.pose[:3, 3], []
    drawn = np.array([1, 1, 1, 0, 0, 0], np.uint8)
    sample = np.random.default_rng(0).random(scene.depth.shape) < 0.002
    for point in scene.points(sample):
        ray = (point - eye) / np.linalg.norm(point - eye)
        reach = mujoco.mj_ray(
            world.model, world.data, eye, ray, drawn, 1, -1, np.zeros(1, np.int32)
        )
        errors.append(abs(reach - np.linalg.norm(point - eye)))
    assert 0.0005 < np.median(errors) < 0.003
    assert np.percentile(errors, 98) < 0.01
    assert 0.003 < np.mean(scene.depth[200:400, 100:500] == 0) < 0.05
    np.testing.assert_array_equal(World(find_task("T3"), 0).capture()[0].depth, scene.depth)
    assert replace(scene, depth=None).points(sample).size == 0
