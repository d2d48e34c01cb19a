import numpy as np
import pytest
from builders import arm_at, tracks_at

from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Kind, Primitive
from primitive_assembler.monitor import SwitchMonitor
from primitive_assembler.rules import Rules, rules_path

PLATE = (0.6, 0.0, 0.01)


def monitor_of(*kinds, rules=""):
    plan = [Primitive(kind, "cube", "plate") for kind in kinds]
    return SwitchMonitor(plan, Rules(rules_path(rules)), timeout=15)


def carry(monitor, x, time, **options):
    position = (x, 0, 0.15)
    arm = arm_at(position, time, holding=options.pop("holding", True))
    return monitor.update(arm, tracks_at(cube=position, plate=PLATE, **options))


@pytest.mark.parametrize("rate", [10, 20, 50])
def test_a_whole_plan_ends_at_the_same_moments_at_any_rate(rate):
    monitor, ends = monitor_of(Kind.GRASP, Kind.MOVE, Kind.PLACE), []
    for time in np.arange(0, 6, 1 / rate):
        x = np.interp(time, (2, 3), (0.3, 0.6))
        z = np.interp(time, (1, 2, 3.5, 4, 4.5, 5.5), (0.02, 0.12, 0.12, 0.03, 0.03, 0.13))
        cube = (x, 0, z if time < 4.2 else 0.03)
        arm = arm_at((x, 0, z), time, holding=0.5 < time < 4.2)
        if not monitor.finished and monitor.update(arm, tracks_at(cube=cube, plate=PLATE)):
            ends.append(time)
    np.testing.assert_allclose(ends, (1.28, 3.13, 5.23), atol=0.11)
    assert monitor.finished


def test_a_pause_in_mid_carry_ends_nothing_and_only_trajectory_time_runs_out():
    monitor = monitor_of(Kind.MOVE)
    assert not any(carry(monitor, 0.45, time) for time in np.arange(0, 5, 0.1))
    assert not any(carry(monitor, 0.45, 5.0) for _ in range(500))
    with pytest.raises(TaskError, match="did not end within 15 s") as caught:
        carry(monitor, 0.45, 15.1)
    assert caught.value.code is FailureCode.PRIMITIVE_TIMEOUT


def test_a_hold_while_passing_over_the_target_does_not_look_like_arrival():
    monitor = monitor_of(Kind.MOVE)
    assert not any(carry(monitor, 0.3 + 0.03 * tick, tick / 10) for tick in range(11))
    assert not any(carry(monitor, 0.6, 1.0) for _ in range(50))


@pytest.mark.parametrize(
    ("options", "words"), [({"holding": False}, "no longer in"), ({"confidence": 0.1}, "lost")]
)
def test_a_dropped_or_lost_object_fails_the_task(options, words):
    monitor = monitor_of(Kind.MOVE)
    with pytest.raises(TaskError, match=words):
        any(carry(monitor, 0.6, time, **options) for time in np.arange(0, 2, 0.1))


def test_a_full_gripper_does_not_reach_for_something_else():
    arm, tracks = arm_at((0.3, 0, 0.2), holding=True), tracks_at(cube=(0.5, 0, 0), plate=PLATE)
    with pytest.raises(TaskError, match="put that down first"):
        monitor_of(Kind.GRASP).update(arm, tracks)


@pytest.mark.parametrize("kind", [Kind.PULL, Kind.PRESS, Kind.ROTATE])
def test_nothing_that_would_open_a_full_gripper_or_press_with_it_begins(kind):
    monitor = SwitchMonitor([Primitive(kind, "lid")], Rules(rules_path("")), timeout=15)
    with pytest.raises(TaskError, match="put that down first"):
        monitor.update(arm_at((0.3, 0, 0.3), holding=True), tracks_at(lid=PLATE))
