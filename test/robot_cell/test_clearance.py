"""The guard's capsules, against MuJoCo's model of the same arm, gripper and camera."""

import mujoco
import numpy as np

from robot_cell import kinematics
from robot_cell.clearance import Clearance
from robot_cell.limits import Limits
from robot_cell.sim.model import GRIPPER
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

ANYWHERE = Limits(workspace_min=(-2, -2, -2), workspace_max=(2, 2, 2), singularity=0.03)


def test_whatever_collides_in_mujoco_is_refused_and_little_else():
    world = World(find_task("T1"), 0)
    model, data = world.model, world.data
    root = model.body("base").id
    ours = (model.body_rootid == root) | (np.arange(model.nbody) == model.body("table").id)
    hand = np.array([model.body(i).name.startswith(GRIPPER) for i in range(model.nbody)])
    clearance = Clearance(ANYWHERE, kinematics.DEFAULT_TOOL)
    collisions, missed, free, needless = 0, [], 0, 0
    for joints in np.random.default_rng(0).uniform(-np.pi, np.pi, (6000, 6)):
        data.qpos[:6] = joints
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        bodies = model.geom_bodyid[data.contact.geom]
        touching = bodies[ours[bodies].all(axis=1) & ~hand[bodies].all(axis=1)]
        verdict = clearance.obstacle(joints, joints)
        if len(touching):
            collisions += 1
            if not verdict:
                missed.append([model.body(i).name for i in touching[0]])
        elif data.xpos[model.body_rootid == root, 2].min() >= 0:  # the table has edges
            free += 1
            needless += "would hit" in verdict
    assert collisions > 1000
    assert not missed
    assert needless < 0.15 * free


def test_the_singularities_are_where_the_jacobian_loses_rank():
    clearance = Clearance(ANYWHERE.model_copy(update={"table_height": -2.0}), np.eye(4))
    determinants = {True: [], False: []}
    for joints in np.random.default_rng(0).uniform(-np.pi, np.pi, (3000, 6)):
        jacobian = kinematics.jacobian(kinematics.link_frames(joints, np.eye(4)))
        sines = abs(np.sin(joints[2]) * np.sin(joints[4]))
        if min(abs(np.sin(joints[[2, 4]]))) > 0.03:
            reach = abs(np.linalg.det(jacobian)) / (0.425 * 0.3922 * sines)
            determinants["singularity" in clearance.obstacle(joints, joints)].append(reach)
    assert max(determinants[True]) < 0.015 < min(determinants[False]) + 1e-5
