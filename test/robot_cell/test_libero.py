"""The LIBERO cell. The real environments run only where LEAP_LIBERO_PYTHON names their Python."""

import os
import sys
from contextlib import closing

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from leap_core.contract import read_contract
from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.geometry import make_pose, tool_down
from leap_core.primitives import Kind
from leap_core.values import Chunk
from robot_cell.libero import suites
from robot_cell.libero.episode import Episode, EpisodeSettings
from robot_cell.libero.link import PYTHON_VARIABLE, Link
from vla_executor.actions import decode

HOME = make_pose([-0.2, 0, 1.18], tool_down())
PICK_AND_PLACE = [Kind.GRASP, Kind.MOVE, Kind.PLACE]


class NotedLink:
    """An arm that stays where it is, and notes what it is asked."""

    def __init__(self):
        self.asked, self.opening = [], 0.08

    def ask(self, kind, _timeout=0, **fields):
        self.asked.append(fields.get("action", kind))
        cameras = [{"pose": np.eye(4), "fovy": 45}] * 2
        return {"tool": HOME, "force": [0, 0, 0], "opening": self.opening, "cameras": cameras}


def begin(link, scene="libero-goal:8", **settings):
    episode = Episode(link, scene, 0, EpisodeSettings(**settings))
    episode.allow("task")
    return episode


def follow(episode, poses, closing=False, period=0.05, index=0):
    start = episode.state(0).trajectory_time + period
    grips = np.broadcast_to(closing, len(poses))
    episode.submit(Chunk("task", index, 0, start, period, np.array(poses), grips))
    while episode.moving:
        episode.step()


def test_a_libero_policys_actions_reach_the_environment_unchanged():
    link, rng = NotedLink(), np.random.default_rng(0)
    episode = begin(link, follow="commands")
    actions = np.column_stack([rng.uniform(-1, 1, (15, 6)), rng.choice([-1, 1], 15)])
    for answer in np.split(actions, 3):
        made = decode(read_contract("openpi_libero"), answer, episode.state(0).reference)
        follow(episode, made.waypoints, made.gripper_closing)
        episode.settle()
    np.testing.assert_allclose(link.asked[1:], actions, atol=1e-9)


def test_waypoints_of_another_rate_are_shared_out_among_the_steps():
    link = NotedLink()
    turned = Rotation.from_rotvec([0, 0, 0.2]).as_matrix() @ HOME[:3, :3]
    goal = make_pose(HOME[:3, 3] + (0.04, 0, 0), turned)
    follow(begin(link, follow="commands"), [goal], period=0.2)
    np.testing.assert_allclose(link.asked[1:], [[0.2, 0, 0, 0, 0, 0.1, -1]] * 4, atol=1e-9)


def test_an_episode_ends_at_its_suites_step_limit():
    episode = begin(NotedLink(), "libero-spatial:0")
    for _ in range(3):
        follow(episode, [HOME] * 100)
    assert (episode.steps, episode.latched.code) == (220, FailureCode.PRIMITIVE_TIMEOUT)


@pytest.mark.parametrize("waypoints", [np.zeros((3, 6)), np.full((3, 4, 4), np.nan)])
def test_joints_and_nonsense_are_refused(waypoints):
    episode = begin(NotedLink())
    follow(episode, waypoints)
    assert (episode.steps, episode.latched.code) == (0, FailureCode.GUARD_STOP)


@pytest.mark.parametrize("reset", [False, True])
def test_the_arm_is_reset_between_sub_tasks_and_nowhere_else(reset):
    link = NotedLink()
    episode = begin(link, reset_between_steps=reset)
    episode.plan, resets = [*PICK_AND_PLACE, Kind.PRESS, Kind.PUSH, *PICK_AND_PLACE], []
    for index in np.repeat(range(8), 2).tolist():
        follow(episode, [HOME], index=index)
        resets += [index] * (link.asked[-1] == "home")
    assert resets == [3, 5] * reset


@pytest.mark.parametrize(("opening", "holding"), [(0.02, True), (0.001, False)])
def test_only_fingers_that_stall_apart_hold_something(opening, holding):
    link = NotedLink()
    episode, link.opening = begin(link), opening
    follow(episode, [HOME] * 3, closing=True)
    assert not episode.state(0).holding
    follow(episode, [HOME] * 3, closing=True)
    assert episode.state(0).holding == holding


@pytest.mark.parametrize(
    ("script", "timeout", "words"), [("exec sleep 300", 0.1, "no answer"), ("exit 3", 60, "ended")]
)
def test_a_silent_or_dead_bridge_is_named(tmp_path, script, timeout, words):
    (python := tmp_path / "python").write_text(f"#!/bin/sh\n{script}\n")
    python.chmod(0o755)
    with closing(Link(str(python))) as link, pytest.raises(TaskError, match=words):
        link.ask("judge", timeout)


def test_a_python_without_libero_says_so():
    with pytest.raises(InputError, match="--libero-python"):
        Link("")
    with (
        closing(Link(sys.executable, quiet=True)) as link,
        pytest.raises(TaskError, match="libero'"),
    ):
        suites.instructions_of("libero-goal", link)


@pytest.fixture(scope="module")
def libero():
    if not os.environ.get(PYTHON_VARIABLE):
        pytest.skip(f"{PYTHON_VARIABLE} is not set")
    with closing(Link(os.environ[PYTHON_VARIABLE])) as link:
        yield link


def test_the_real_suites_have_the_tasks_that_we_count_on(libero):
    for name, suite in suites.SUITES.items():
        assert len(suites.instructions_of(name, libero)) == suite.tasks


def test_the_real_arm_follows_poses_and_both_cameras_agree_with_it(libero):
    episode = begin(libero, reset_between_steps=True)
    start, before = episode.state(0), episode.frames(0)[0]
    plate = before.points(before.rgb[..., 0] > 1.25 * before.rgb[..., 1].astype(float) + 20)
    assert np.median(before.points(np.ones((256, 256), bool))[:, 2]) == pytest.approx(0.9, abs=3e-3)
    plate = plate[(np.abs(plate[:, :2] - (0.05, 0)) < 0.1).all(axis=1)]  # its red rings
    shift = make_pose([0.01, 0.002, -0.003], np.eye(3))
    follow(episode, way := [np.linalg.matrix_power(shift, k) @ start.tool for k in range(20)])
    follow(episode, way[-1:] * 16)
    # LIBERO's controller rings by a few millimetres and a degree after so sudden a stop.
    np.testing.assert_allclose(episode.state(0).tool[:3, 3], way[-1][:3, 3], atol=0.006)
    np.testing.assert_allclose(episode.state(0).tool, way[-1], atol=0.02)
    wrist = episode.frames(0)[1]
    columns, rows = np.rint(wrist.camera.project(plate)[0]).astype(int).T
    red, green, _ = wrist.rgb[rows, columns].astype(float).T
    assert np.mean(red > 1.2 * green) > 0.6
    episode.plan = [Kind.PUSH, Kind.GRASP]
    follow(episode, way[-1:], index=1)
    np.testing.assert_allclose(episode.state(0).tool, start.tool, atol=1e-6)
    assert not episode.succeeded()


@pytest.mark.slow
@pytest.mark.parametrize("number", range(8))
def test_each_novel_task_loads_with_its_goal_unmet(libero, number):
    episode = begin(libero, f"libero-novel:{number}")
    follow(episode, [episode.state(0).tool])
    assert not episode.succeeded()
