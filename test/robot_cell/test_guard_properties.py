"""No sequence of chunks, however wrong, takes the commanded motion past a limit."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import HealthCheck, event, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from ideal_arm import CYCLE, IdealArm, joints_at
from scipy.spatial.transform import Rotation

from leap_core.geometry import make_pose
from leap_core.share import share_path
from leap_core.values import Chunk
from robot_cell import kinematics
from robot_cell.clearance import Clearance
from robot_cell.limits import Limits

SHIPPED = yaml.safe_load(share_path("config/ur5e.yaml").read_text())
REAL = SHIPPED["/**/arm"]["ros__parameters"]["limits"]
POST = (0.55, 0.08, 0.0, 0.6, 0.13, 0.3)
CELLS = {"simulated": Limits(), "real": Limits(**REAL, fixtures=POST)}
# In the open, by the table, in two corners of the workspace, by the post, and at full stretch.
STARTS = [
    (0.45, -0.1, 0.3),
    (0.45, -0.1, 0.012),
    (0.155, -0.35, 0.59),
    (0.155, 0.59, 0.02),
    (0.55, 0.0, 0.2),
    (0.77, -0.25, 0.3),
]
WILD = st.sampled_from([np.nan, np.inf, -np.inf, 1e308, -1e308, 1e9, 1e5, -7.0, 0.0, 1e-300])
ROUNDING = 1 + 1e-6


def numbers(size):
    return st.floats(-size, size) | st.sampled_from([-size, size])


@st.composite
def chunks(draw, arm):
    """Mostly chunks that start where the arm is, as only those get far enough to do harm."""
    count = draw(st.integers(1, 6))
    steps = draw(arrays(float, (count, 6), elements=numbers(1.0), fill=st.nothing()))
    offsets = steps.cumsum(axis=0) * draw(st.sampled_from([0.002, 0.02, 0.02, 0.06]))
    state = arm.state()
    if draw(st.booleans()):
        waypoints = arm.commands[-1] + 3 * offsets
    else:
        turns = Rotation.from_rotvec(4 * offsets[:, 3:])
        if draw(st.integers(0, 9)) == 9:
            turns = Rotation.from_rotvec(
                (np.pi - offsets[:, :1]) * draw(st.sampled_from([*np.eye(3)]))
            )
        rotations = turns.as_matrix() @ state.reference[:3, :3]
        waypoints = make_pose(state.reference[:3, 3] + offsets[:, :3], rotations)
    period = draw(st.sampled_from([0.001, 0.02, 0.1, 0.1, 1.0]))
    chunk = Chunk(
        task_id="task",
        primitive_index=0,
        observed_at=arm.now - draw(st.sampled_from([0, 0, 0, 0.3, 1.4, 60, -60])),
        start=state.trajectory_time + draw(st.sampled_from([period, period, 1e-5, -0.15, 1.9])),
        period=period,
        waypoints=waypoints,
        gripper_closing=np.zeros(count, dtype=bool),
    )
    damage = draw(
        st.sampled_from([None] * 10 + ["value", "shape", "start", "period", "observed_at"])
    )
    if damage == "value":
        waypoints.flat[draw(st.integers(0, waypoints.size - 1))] = draw(WILD)
    elif damage == "shape":
        chunk = replace(chunk, waypoints=waypoints[:, :3])
    elif damage:
        chunk = replace(chunk, **{damage: draw(WILD)})
    return chunk


def assert_within(limits, commands):
    """Judged from the commands alone, by finite differences."""
    assert np.isfinite(commands).all()
    assert (commands >= limits.joint_min).all()
    assert (commands <= limits.joint_max).all()
    bounds = limits.joint_speed, limits.joint_acceleration, limits.joint_jerk
    for order, bound in enumerate(bounds, 1):
        assert np.abs(np.diff(commands, order, axis=0)).max() / CYCLE**order <= bound * ROUNDING
    poses = np.array([kinematics.forward(joints) for joints in commands])
    positions, rotations = poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3])
    speed = np.linalg.norm(np.diff(positions, axis=0), axis=1).max() / CYCLE
    assert speed <= limits.tool_speed * ROUNDING
    turn_rate = (rotations[1:] * rotations[:-1].inv()).magnitude().max() / CYCLE
    assert turn_rate <= limits.tool_turn_rate * ROUNDING
    assert (positions >= limits.workspace_min).all()
    assert (positions <= limits.workspace_max).all()
    # Smoothing may use up the clearance, which is there for it, but nothing may touch.
    anywhere = {"workspace_min": (-2.0,) * 3, "workspace_max": (2.0,) * 3}
    bare = limits.model_copy(update=anywhere | {"clearance": 0.0})
    clearance = Clearance(bare, kinematics.DEFAULT_TOOL)
    assert {clearance.obstacle(joints, joints) for joints in commands[::5]} == {""}


@pytest.mark.parametrize("cell", CELLS)
@settings(
    max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(data=st.data())
def test_no_chunk_takes_the_commands_past_a_limit(cell, data):
    arm = IdealArm(CELLS[cell], joints_at(data.draw(st.sampled_from(STARTS))))
    sent = []
    for _ in range(data.draw(st.integers(1, 6))):
        again = sent and data.draw(st.integers(0, 5)) == 5
        sent.append(data.draw(st.sampled_from(sent) if again else chunks(arm)))
        arm.controller.submit(sent[-1], arm.now)
        scale = data.draw(st.sampled_from([1.0] * 6 + [0.1, 0.0, 5.0, -1.0, np.nan]))
        arm.run(data.draw(st.sampled_from([0.002, 0.03, 0.1, 0.1, 0.4])), speed_scale=scale)
        if arm.controller.latched and not arm.controller.moving:
            arm.resume()
    arm.run(0.3)
    commands = np.array(arm.commands)
    event(f"moved: {np.ptp(commands, axis=0).max() > 0.01}")
    assert_within(CELLS[cell], commands)
