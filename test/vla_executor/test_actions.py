from itertools import product

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from leap_core.contract import Contract
from leap_core.failures import TaskError
from leap_core.geometry import angle_between, make_pose, tool_down
from vla_executor.actions import Actions, decode, encode, fade, read_actions

ANCHOR = make_pose((0.4, 0.1, 0.3), tool_down())


def contract(**fields):
    usual = {"cell_id": "a", "space": "cartesian", "rate": 10, "gripper": "1 closes", "cameras": ()}
    return Contract(**usual | fields)


@pytest.mark.parametrize(
    ("frame", "position", "yaw"),
    [("base_link", (0.42, 0.14, 0.36), 0.2), ("base", (0.38, 0.06, 0.36), 0.2)],
)
def test_deltas_add_up_in_their_frame_and_scale(frame, position, yaw):
    rows = np.tile([0.2, 0.4, 0.6, 0, 0, 0.2, 0], (2, 1))
    scaled = contract(mode="delta", frame=frame, metres=0.05, radians=0.5)
    end = decode(scaled, rows, ANCHOR).waypoints[-1]
    np.testing.assert_allclose(end, make_pose(position, tool_down(yaw)), atol=1e-12)


def test_tool_deltas_go_along_the_tool_and_euler_angles_are_about_fixed_axes():
    rows = np.array([[0, 0, 0.02, 0.1, 0.2, 0.3, 0]])
    end = decode(
        contract(mode="delta", frame="tool", rotation="euler_xyz"), rows, ANCHOR
    ).waypoints[0]
    x, y, z = Rotation.from_rotvec(np.diag([0.1, 0.2, 0.3])).as_matrix()
    np.testing.assert_allclose(
        end, make_pose((0.4, 0.1, 0.28), tool_down() @ z @ y @ x), atol=1e-12
    )


@pytest.mark.parametrize(
    ("sense", "values"),
    [("1 closes", (0.1, 0.9)), ("1 opens", (0.9, 0.1)), ("1 closes, -1 opens", (-0.2, 0.2))],
)
def test_each_gripper_sense_opens_then_closes(sense, values):
    rows = np.column_stack([np.zeros((2, 6)), values])
    actions = decode(contract(space="joint", gripper=sense), rows, np.zeros(6))
    assert actions.gripper_closing.tolist() == [False, True]


@pytest.mark.parametrize(
    "reply",
    [
        *(None, "error", [], np.zeros((3, 8)), np.zeros((1, 2, 7))),
        *([[np.nan] * 7], [[1e200] * 6 + [0]], [[0] * 6 + [-1]]),
    ],
    ids=repr,
)
def test_actions_that_break_the_contract_are_refused(reply):
    with pytest.raises(TaskError, match="The policy sent"):
        decode(contract(), read_actions(reply), ANCHOR)


@pytest.mark.parametrize("seed", range(20))
def test_a_seam_is_eased_on_the_sphere_and_leaves_the_gripper_alone(seed):
    rng, steps = np.random.default_rng(seed), np.arange(1, 13)[:, None]
    offset, lean = rng.normal(0, 0.02, 3), rng.uniform(0.01, 0.1)
    # Either side of half a turn, where rotation vectors have opposite signs.
    old = Actions(make_pose(0.01 * steps * np.ones(3), tool_down(lean=-lean)), np.zeros(12, bool))
    new = Actions(
        make_pose(old.waypoints[:, :3, 3] + offset, tool_down(lean=lean)), np.ones(12, bool)
    )
    eased = fade(old, new, rate=30)
    gaps = np.linalg.norm((eased.waypoints - old.waypoints)[:, :3, 3], axis=1)
    assert gaps[0] < 0.06 * np.linalg.norm(offset)
    assert np.diff(gaps).max() < 0.22 * np.linalg.norm(offset)
    assert max(angle_between(pose, old.waypoints[0]) for pose in eased.waypoints) < 2.001 * lean
    np.testing.assert_array_equal(eased.waypoints[6:], new.waypoints[6:])
    assert eased.gripper_closing.all()


@pytest.mark.parametrize("rotation", ["rotvec", "euler_xyz"])
@pytest.mark.parametrize("gripper", ["1 closes", "1 opens", "1 closes, -1 opens"])
@pytest.mark.parametrize(
    ("mode", "frame"),
    [*product(("absolute", "delta"), ("base_link", "base")), ("delta", "tool")],
)
def test_decoding_undoes_encoding(mode, frame, gripper, rotation):
    rng = np.random.default_rng(0)
    poses = make_pose(
        rng.normal(size=(20, 3)), Rotation.from_quat(rng.normal(size=(20, 4))).as_matrix()
    )
    actions = Actions(poses, rng.random(20) < 0.5)
    fields = {"mode": mode, "frame": frame, "gripper": gripper, "rotation": rotation}
    scaled = contract(**fields, metres=0.05, radians=0.5)
    back = decode(scaled, encode(scaled, actions, ANCHOR), ANCHOR)
    np.testing.assert_allclose(back.waypoints, poses, atol=1e-9)
    np.testing.assert_array_equal(back.gripper_closing, actions.gripper_closing)
