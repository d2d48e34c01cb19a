from dataclasses import replace

import numpy as np
import pytest
from builders import arm_at, tracks_at
from safetensors.numpy import save_file

from leap_core.failures import InputError, TaskError
from leap_core.geometry import make_pose, tool_down
from leap_core.primitives import Kind, Primitive
from leap_core.weights import load_weights, save_weights
from vla_executor.actions import Actions
from vla_executor.executor import Executor, Moment
from vla_executor.point_policy import SHIPPED_POLICY, PointPolicy, PolicyHeader
from vla_executor.policy import Policy, PolicySettings

GRASP = Primitive(Kind.GRASP, "cube")


@pytest.fixture(scope="module")
def policy():
    policy = Policy(PolicySettings())
    policy.prepare()
    return policy


class StandsStillAndOpens:
    def __init__(self, contract):
        self.contract = contract

    def act(self, seen, planned, committed):
        return Actions(make_pose(np.zeros((3, 3)), tool_down()), np.zeros(3, dtype=bool))


@pytest.mark.parametrize(
    ("kind", "x", "confidence", "released"),
    [
        (Kind.PLACE, 0.5, 1.0, True),
        (Kind.PLACE, 0.4, 1.0, False),
        (Kind.PLACE, 0.5, 0.2, False),
        (Kind.MOVE, 0.5, 1.0, False),
        (Kind.INSERT, 0.5, 1.0, True),
        (Kind.INSERT, 0.4, 1.0, False),
        (Kind.TILT, 0.5, 1.0, False),
        (Kind.TWIST, 0.5, 1.0, False),
    ],
)
def test_a_carried_thing_is_let_go_only_over_its_target(policy, kind, x, confidence, released):
    tracks = tracks_at(confidence, cube=(x, 0, 0.05), plate=(0.5, 0, 0))
    moment = Moment(0, Primitive(kind, "cube", "plate"), arm_at((x, 0, 0.05), holding=True), tracks)
    chunk = Executor(StandsStillAndOpens(policy.contract), "a").step(moment, 0.1)
    assert chunk.gripper_closing.tolist() == [not released] * 3


def test_a_frozen_policy_is_detected(policy):
    executor, tracks = (
        Executor(StandsStillAndOpens(policy.contract), "a"),
        tracks_at(cube=(0, 0, 0)),
    )
    for time in np.arange(0, 4, 0.1):
        executor.step(Moment(0, GRASP, arm_at((0.5, 0, 0.2), time), tracks), 0.1)
    with pytest.raises(TaskError, match="frozen"):
        executor.step(Moment(0, GRASP, arm_at((0.5, 0, 0.2), 4.1), tracks), 0.1)


@pytest.mark.parametrize("side", [-1, 1])
def test_chunks_head_for_the_mask_and_repeat_what_is_committed(policy, side):
    executor = Executor(policy, "a")
    tracks, arm = tracks_at(cube=(0.5 + 0.15 * side, -0.2, 0.03)), arm_at((0.5, -0.2, 0.25))
    first = executor.step(Moment(0, GRASP, arm, tracks), 0.3)
    assert side * (first.waypoints[4, 0, 3] - 0.5) > 0.05
    later = replace(arm, trajectory_time=0.1, reference=first.waypoints[0])
    second = executor.step(Moment(0, GRASP, later, tracks), 0.3)
    assert second.start == pytest.approx(0.2)
    np.testing.assert_array_equal(second.waypoints[:3], first.waypoints[1:4])
    assert np.linalg.norm(np.diff(second.waypoints[:, :3, 3], axis=0), axis=1).max() < 0.04


def test_a_slow_first_answer_skips_no_action(policy):
    """The arm stood still meanwhile, so the chunk must begin where it is (a LeRobot lunge)."""
    arm = arm_at((0.5, -0.2, 0.25))
    moment = Moment(0, GRASP, arm, tracks_at(cube=(0.7, -0.2, 0.03)))
    chunk = Executor(policy, "a").step(moment, latency=1.0)
    assert chunk.start == pytest.approx(0.1)
    assert np.linalg.norm(chunk.waypoints[0] - arm.reference, axis=0)[3] < 0.035


def test_blocking_runs_half_a_second_and_only_then_asks_again(policy):
    executor, tracks = Executor(policy, "a", blocking=0.5), tracks_at(cube=(0.7, -0.2, 0.03))
    moments = [Moment(0, GRASP, arm_at((0.5, -0.2, 0.25), tick / 10), tracks) for tick in range(6)]
    chunks = [executor.step(moment, 0.3) for moment in moments]
    assert [chunk and len(chunk.waypoints) for chunk in chunks] == [5, None, None, None, None, 5]


@pytest.mark.parametrize(("newtons", "restarts"), [(15, True), (0, False)])
def test_a_path_that_a_contact_has_held_up_is_not_continued(policy, newtons, restarts):
    executor, tracks = Executor(policy, "a"), tracks_at(cube=(0.75, -0.2, 0.03))
    first = executor.step(Moment(0, GRASP, arm_at((0.4, -0.2, 0.25)), tracks), 0.1)
    stuck = arm_at((0.4, -0.2, 0.25), 0.5, force=(-newtons, 0, 0))
    second = executor.step(Moment(0, GRASP, stuck, tracks), 0.1)
    assert first.waypoints[5, 0, 3] > 0.5
    assert (second.waypoints[0, 0, 3] < 0.44) == restarts


def test_the_shipped_policy_knows_all_eleven_primitives(policy):
    assert set(policy.contract.primitives) == set(Kind)


def test_the_contract_refuses_another_cell_and_an_untrained_primitive(policy):
    with pytest.raises(TaskError, match='this is "lab"'):
        policy.contract.check([], "lab")
    narrow = policy.contract.model_copy(update={"primitives": (Kind.GRASP,)})
    with pytest.raises(TaskError, match="cannot twist"):
        narrow.check([Primitive(Kind.TWIST, "knob")], narrow.cell_id)


def test_weights_from_a_diverged_training_are_refused(tmp_path):
    tensors, header = load_weights(SHIPPED_POLICY, PolicyHeader)
    tensors["entry.bias"][0] = np.nan
    save_weights(tmp_path / "diverged", tensors, header)
    with pytest.raises(InputError, match="not finite"):
        Policy(PolicySettings(policy=str(tmp_path / "diverged")))


def test_truncated_and_foreign_weights_are_refused(tmp_path):
    path = tmp_path / "policy.safetensors"
    path.write_bytes(SHIPPED_POLICY.read_bytes()[:100_000])
    with pytest.raises(InputError, match="cut short"):
        PointPolicy(path)
    save_file({"weight": np.zeros(3)}, path)
    with pytest.raises(InputError, match="not a leap_ros policy"):
        PointPolicy(path)
