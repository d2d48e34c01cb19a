"""What the guard refuses, and what the controller does about it."""

import numpy as np
import pytest
from ideal_arm import IdealArm, joints_at
from pydantic import ValidationError

from leap_core.failures import FailureCode, TaskError
from leap_core.geometry import angle_between, make_pose, pose_from_vector, tool_down
from robot_cell import kinematics
from robot_cell.controller import Reading
from robot_cell.limits import Limits

MIDDLE = (0.45, -0.1, 0.3)
ANYWHERE = {"workspace_min": (-2, -2, -2), "workspace_max": (2, 2, 2)}


def arm_with(position=MIDDLE, **limits):
    return IdealArm(Limits(**limits), joints_at(position))


def assert_stopped_unmoved(arm, words):
    before = arm.commands[-1]
    arm.run(0.3)
    assert arm.controller.latched.code is FailureCode.GUARD_STOP
    assert words in arm.controller.latched.text
    np.testing.assert_array_equal(arm.commands[-1], before)


def joint_line(arm, joint, end):
    goal = arm.commands[-1].copy()
    goal[joint] = end
    return np.linspace(arm.commands[-1], goal, 40)[1:]


def test_poses_and_joints_of_one_path_move_the_arm_alike():
    by_pose, by_joints = arm_with(), arm_with()
    poses = by_pose.line([0.05, 0.1, -0.08])
    by_pose.send(poses)
    by_joints.send([kinematics.inverse(pose, by_joints.commands[-1]) for pose in poses])
    for arm in (by_pose, by_joints):
        arm.run(1.5)
    np.testing.assert_allclose(by_pose.commands, by_joints.commands, atol=1e-5)
    np.testing.assert_allclose(by_pose.state().tool, poses[-1], atol=1e-6)


@pytest.mark.parametrize(
    ("limits", "offset", "words"),
    [
        ({}, (0, 0, 0.4), "outside the workspace"),
        (ANYWHERE, (0, 0, -0.31), "fingers would hit the table"),
        ({"table_height": 0.2}, (0, 0, -0.15), "would hit the table"),
        ({"fixtures": (0.3, 0.1, 0, 0.6, 0.102, 0.35)}, (0, 0.4, 0), "would hit fixture 1"),
        (ANYWHERE, (0.6, 0, 0), "out of reach"),
    ],
)
def test_a_path_into_something_is_refused_whole(limits, offset, words):
    arm = arm_with(**limits)
    arm.send(arm.line(offset))
    assert_stopped_unmoved(arm, words)


def test_a_thin_fixture_between_two_clear_waypoints_is_found():
    needle = (0.449, -0.031, 0.0, 0.451, -0.029, 0.305)
    arm = arm_with(fixtures=needle, first_distance=0.15)
    arm.send(arm.line([0, 0.14, 0], count=1))
    assert_stopped_unmoved(arm, "fingers would hit fixture 1")


@pytest.mark.parametrize(
    ("limits", "joint", "end", "words"),
    [
        ({"joint_max": (0.0, 6, 3, 6, 6, 6)}, 0, 0.1, "shoulder_pan_joint would pass its limit"),
        ({}, 5, -6.25, "wrist_3_joint would pass its limit"),
        (ANYWHERE, 4, 0.3, "wrist singularity"),
        (ANYWHERE, 1, -2.9, "shoulder singularity"),
        (ANYWHERE | {"singularity": 0.5}, 2, 0.4, "singularity"),
        (ANYWHERE, 3, 1.5, "would hit the forearm"),
    ],
)
def test_a_joint_path_is_held_to_the_same_checks(limits, joint, end, words):
    arm = arm_with(**limits)
    arm.send(joint_line(arm, joint, end))
    assert_stopped_unmoved(arm, words)


def test_a_straight_elbow_is_refused():
    arm = arm_with((0.77, -0.25, 0.3), **ANYWHERE)
    arm.send(joint_line(arm, 2, -0.2))
    assert_stopped_unmoved(arm, "elbow singularity")


def test_the_wrist_camera_can_be_all_that_collides():
    start = np.array([0.0, -1.7, 1.76, 0.0, -1.57, 0.0])
    stops = {}
    for radius in (0.0, 0.07):
        arm = IdealArm(Limits(**ANYWHERE, camera_radius=radius), start)
        arm.send(joint_line(arm, 5, 6.0))
        stops[radius] = arm.controller.latched
    assert stops[0.0] is None
    assert "wrist camera would hit" in stops[0.07].text


def test_a_distant_first_target_is_refused():
    arm = arm_with()
    arm.send(arm.line([0, 0.12, 0], count=1))
    assert_stopped_unmoved(arm, "from where the arm stands")


def test_a_target_of_all_zero_joints_is_refused():
    arm = arm_with()
    arm.send(np.zeros((1, 6)))
    assert_stopped_unmoved(arm, "in one step")


def test_a_chunk_padded_with_a_far_pose_is_refused():
    arm = arm_with()
    arm.send([*arm.line([0, 0.05, 0]), make_pose((0.45, 0.15, 0.3), tool_down())])
    assert_stopped_unmoved(arm, "from the one before it")


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e308])
def test_a_wild_rotation_is_refused(value):
    arm = arm_with()
    poses = arm.line([0, 0.05, 0])
    poses[3, 0, 1] = value
    arm.send(poses)
    assert_stopped_unmoved(arm, "not finite")


def test_a_slow_first_chunk_is_followed_from_its_start():
    arm = arm_with()
    poses = arm.line([0, 0.2, 0])
    arm.run(1.0)
    arm.send(poses, age=1.0)
    arm.run(0.1)
    np.testing.assert_allclose(arm.state().reference, poses[0], atol=1e-6)


def test_rotation_vectors_that_flip_sign_at_half_a_turn_barely_turn_the_wrist():
    arm = arm_with()
    before = arm.state().tool
    arm.send([pose_from_vector([*MIDDLE, sign * (np.pi - 0.01), 0, 0]) for sign in (1, -1) * 3])
    arm.run(1.0)
    assert arm.controller.latched is None
    turns = [angle_between(before, kinematics.forward(joints)) for joints in arm.commands[::10]]
    assert 0.001 < max(turns) < 0.011


@pytest.mark.parametrize("wrong", [{"age": 2.0}, {"age": -1.0}, {"age": 0.5}, {"task": "other"}])
def test_a_late_reordered_or_foreign_chunk_neither_moves_nor_releases(wrong):
    arm = arm_with()
    arm.send(arm.line([0, 0, 0], count=1), closing=True)
    arm.run(0.4)
    arm.send(arm.line([0, 0.1, 0]), closing=False, **wrong)
    arm.run(0.5)
    np.testing.assert_allclose(arm.commands[-1], arm.commands[0], atol=1e-6)
    assert arm.controller.gripper_closing


def test_a_path_that_a_brake_has_overtaken_does_not_start_the_arm():
    arm = arm_with()
    arm.send(np.empty((0, 4, 4)))
    arm.send(arm.line([0, 0.1, 0]), age=0.1)
    assert not arm.controller.moving
    arm.send(arm.line([0, 0.1, 0]))
    assert arm.controller.moving


def test_a_stop_forgets_the_path_and_keeps_the_grip():
    arm = arm_with()
    arm.send([*arm.line([0, 0.2, 0])], closing=True)
    arm.run(0.3)
    arm.controller.stop(TaskError(FailureCode.STOPPED, ""))
    arm.send(arm.line([0, 0.1, 0]), closing=False)
    with pytest.raises(TaskError, match="still moving"):
        arm.resume()
    arm.run(0.3)
    stopped = arm.commands[-1]
    arm.resume()
    arm.run(1.0)
    np.testing.assert_array_equal(arm.commands[-1], stopped)
    assert arm.controller.gripper_closing


def test_a_reset_does_not_take_the_arm_from_a_running_task():
    with pytest.raises(TaskError, match="task is running"):
        arm_with().resume()


@pytest.mark.parametrize("hindrance", ["contact", "slider"])
def test_a_path_that_is_held_up_expires(hindrance):
    arm = arm_with(hold_time=0.5, tool_speed=0.1)
    arm.send(arm.line([0, 0.2, 0]))
    arm.force = np.array([0.0, -20.0 * (hindrance == "contact"), 0.0])
    arm.run(4.0, speed_scale=float(hindrance == "contact"))
    arm.force = np.zeros(3)
    arm.run(1.0)
    assert arm.controller.latched.code is FailureCode.POLICY_FAILED
    np.testing.assert_allclose(arm.commands[-1], arm.commands[0], atol=1e-9)


def test_an_arm_that_a_contact_held_back_skips_no_waypoint():
    arm = arm_with()
    corner = arm.line([0, 0, 0.08], count=1)[0]
    arm.send([corner, make_pose(corner[:3, 3] + (0, 0.1, 0), corner[:3, :3])])
    arm.force = np.array([0.0, 0.0, -20.0])
    arm.run(0.5)
    arm.force = np.zeros(3)
    arm.run(0.2)
    assert arm.state().reference[2, 3] > 0.36
    assert arm.state().reference[1, 3] == pytest.approx(MIDDLE[1], abs=2e-3)


def test_a_slow_slider_slows_trajectory_time_and_ends_nothing():
    arm = arm_with(hold_time=0.5)
    arm.send(arm.line([0, 0.2, 0]))
    arm.run(2.0, speed_scale=0.02)
    assert arm.controller.latched is None
    assert arm.state().trajectory_time == pytest.approx(0.04)


def test_force_latches_and_after_a_reset_the_arm_may_only_back_out():
    arm = arm_with(stop_force=50)
    arm.force = np.array([0.0, 0.0, 60.0])
    assert_stopped_unmoved(arm, "feels 60 N")
    arm.resume()
    arm.send(arm.line([0, 0, 0.02], count=2))
    arm.run(0.5)
    assert arm.state().tool[2, 3] == pytest.approx(0.32)
    arm.force = np.zeros(3)
    arm.run(0.01)
    arm.force = np.array([0.0, 0.0, 51.0])
    assert_stopped_unmoved(arm, "feels 51 N")


@pytest.mark.parametrize(("error", "force"), [(0.21, 0.0), (np.nan, 0.0), (0.0, np.nan)])
def test_a_reading_far_from_the_command_or_senseless_latches(error, force):
    arm = arm_with()
    arm.controller.step(Reading(0, arm.commands[-1] + error, np.full(3, force), 0.085, False))
    assert arm.controller.latched.code is FailureCode.GUARD_STOP


@pytest.mark.parametrize(
    "wrong",
    [
        {"fixtures": (0, 0, 0, 1, 1)},
        {"fixtures": (0, 0, 1, 1, 1, 0)},
        {"workspace_min": (0.9, 0, 0)},
        {"joint_max": (-7,) * 6},
        {"stop_force": np.nan},
    ],
)
def test_senseless_limits_are_refused(wrong):
    with pytest.raises(ValidationError):
        Limits(**wrong)


def test_the_next_task_moves_after_the_clock_was_set_back():
    arm = arm_with()
    arm.send(arm.line([0.05, 0, 0]))
    arm.run(1.5)
    arm.now -= 500
    arm.controller.allow("next")
    arm.send(poses := arm.line([0, 0.05, 0]), task="next")
    arm.run(1.5)
    np.testing.assert_allclose(arm.state().tool, poses[-1], atol=1e-6)
