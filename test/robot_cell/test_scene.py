from dataclasses import replace
from itertools import islice

import mujoco
import numpy as np
import pytest

from leap_core.values import Chunk
from leap_training.expert import PERIOD, Expert
from robot_cell import kinematics
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.layout import draw_layout
from robot_cell.sim.tasks import find_task, load_tasks
from robot_cell.sim.world import World


@pytest.mark.parametrize("name", [f"T{number}" for number in range(1, 12)])
def test_every_task_starts_undone_and_can_be_done_by_contact_alone(name):
    world = World(find_task(name), 0)
    assert len(truth.unmet_goals(world)) == len(world.task.goals)
    assert mujoco.mjtEq.mjEQ_WELD not in world.model.eq_type
    cell = SimulatedCell(world, Limits())
    cell.controller.allow("a")
    for waypoint, closing in islice(Expert(cell).actions(), 300):
        time = cell.state(0).trajectory_time + PERIOD
        cell.controller.submit(
            Chunk("a", 0, 0, time, PERIOD, waypoint[None], np.array([closing])), 0
        )
        cell.advance(PERIOD)
    assert cell.controller.latched is None
    assert truth.unmet_goals(world) == []
    if name == "T4":
        world.task = world.task.model_copy(update={"goals": (("cube", "right compartment"),)})
        assert truth.unmet_goals(world) == ["the cube is not at the right compartment"]


def test_seeds_spread_every_loose_thing_over_more_than_20_by_20_cm():
    for task in load_tasks().values():
        placements = [p for seed in range(40) for p in draw_layout(task, seed).placements]
        for thing in task.things:
            poses = np.array([(p.x, p.y, p.yaw) for p in placements if p.name == thing])
            assert (np.ptp(poses, axis=0) > (0.25, 0.25, 4)).all()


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
