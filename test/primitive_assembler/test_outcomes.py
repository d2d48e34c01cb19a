from dataclasses import replace

import numpy as np
import pytest
from builders import arm_at

from leap_core import regions
from leap_core.failures import FailureCode, TaskError, Undone
from leap_core.geometry import about_z, make_pose
from leap_core.primitives import Kind, Primitive
from leap_core.values import Track
from primitive_assembler.outcomes import Outcomes

PLATE = np.array([0.6, 0.0, 0.012])
PLACE = Primitive(Kind.PLACE, "cube", "plate")
AWAY = (0.3, 0.0, 0.3)


def track(name, points, seen=True, **fields):
    return Track(name, points, seen=np.broadcast_to(seen, len(points)), **fields)


def scene(offset=(0, 0, 0), height=0.04, **fields):
    cube = np.random.default_rng(0).uniform((-0.02, -0.02, 0.004), (0.02, 0.02, height), (256, 3))
    return {
        "cube": track("cube", PLATE + offset + cube, **fields),
        "plate": track("plate", regions.disc(PLATE, 0.085)),
    }


def drawer(opening, length):
    """Its front and sides as they were when `length` showed, slid along y to `opening`."""
    x, y, z = np.random.default_rng(0).uniform((-0.1, 0, 0.1), (0.1, length, 0.16), (256, 3)).T
    x[:128], y[128:] = np.sign(x[:128]) * 0.1, 0
    return {"drawer": track("drawer", np.column_stack([x, y - opening, z]), y <= opening + 0.005)}


def verdict(primitive, frames, outcomes=None):
    """The rule ends with the last of the (arm, tracks), which then stays in view."""
    outcomes = outcomes or Outcomes(drawer_open=0.095)
    outcomes.begin(primitive, *frames[0])
    for tick in range(len(frames) + 12):
        arm, tracks = frames[min(tick, len(frames) - 1)]
        arm = replace(arm, trajectory_time=tick / 10)
        try:
            if outcomes.confirm(arm, tracks, ended=tick == len(frames) - 1):
                return ""
        except TaskError as error:
            return error.text
    raise AssertionError("no verdict came")


@pytest.mark.parametrize(
    ("after", "words"),
    [
        ({"offset": (0.03, 0.03, 0)}, None),
        ({"offset": (0.1, 0, -0.012)}, "not at the plate"),
        ({"offset": (0, 0, 0.03)}, "does not rest on"),
        ({"offset": (0, 0, 0.021), "height": 0.06}, None),  # its foot was hidden at first
        ({"seen": False}, "does not see"),
        ({"confidence": 0.4}, "not where it should be"),
    ],
)
def test_a_placed_thing_must_be_seen_resting_on_its_target(after, words):
    frames = [(arm_at(PLATE, holding=True), scene(held=True)), (arm_at(AWAY), scene(**after))]
    assert words in verdict(PLACE, frames) if words else not verdict(PLACE, frames)


def test_a_result_that_the_hand_hides_may_show_a_moment_later():
    outcomes, hidden = Outcomes(0.095), scene(seen=False)
    outcomes.begin(PLACE, arm_at(PLATE), hidden)
    assert not outcomes.confirm(arm_at(AWAY, 0.1), hidden, ended=True)
    assert outcomes.confirm(arm_at(AWAY, 0.6), scene(), ended=False)


def test_a_grasp_must_hold_the_named_thing_and_a_cup_must_stand():
    grasp, arm = replace(PLACE, kind=Kind.GRASP), arm_at(PLATE, holding=True)
    assert not verdict(grasp, [(arm, scene(held=True))])
    assert "not the cube" in verdict(grasp, [(arm, scene())])
    empty = replace(arm_at(PLATE, closing=True), gripper_opening=0.0)
    assert "missed" in verdict(grasp, [(empty, scene())] * 30)
    fallen = [(arm_at(AWAY), scene(height=height)) for height in (0.08, 0.055)]
    assert "fallen over" in verdict(PLACE, fallen)


@pytest.mark.parametrize(
    ("kind", "start", "end", "words"),
    [
        (Kind.PUSH, 0.13, 0.004, ""),
        (Kind.PUSH, 0.13, 0.04, "still stands"),
        (Kind.PULL, 0.0, 0.115, ""),
        (Kind.PULL, 0.0, 0.06, "only 6 cm"),
        (Kind.PULL, 0.06, 0.12, ""),
    ],
)
def test_a_drawer_must_go_all_the_way(kind, start, end, words):
    frames = [(arm_at(AWAY), drawer(opening, start)) for opening in (start, end)]
    found = verdict(Primitive(kind, "drawer"), frames)
    assert (words in found, bool(found)) == (True, bool(words))


@pytest.mark.parametrize(("turn", "beside", "fine"), [(1.3, 0.0, True), (0.5, 0.06, False)])
def test_a_twist_must_turn_and_a_press_must_meet_its_thing(turn, beside, fine):
    arm = arm_at(PLATE, holding=True)
    turned = replace(arm, tool=make_pose(PLATE, about_z(turn) @ arm.tool[:3, :3]))
    frames = [(each, scene()) for each in (arm, turned, arm_at(AWAY))]
    assert (not verdict(Primitive(Kind.TWIST, "cube"), frames)) == fine
    pressing = arm_at(PLATE + np.array([beside, 0, 0.04]), force=(0, 0, 10))
    frames = [(each, scene()) for each in (arm_at(AWAY), pressing, arm_at(AWAY))]
    assert (not verdict(Primitive(Kind.PRESS, "cube"), frames)) == fine


def test_a_target_that_slides_out_of_sight_changes_the_scene():
    carry, arm = Primitive(Kind.LIFT, "cube", "drawer"), arm_at(AWAY, holding=True)
    for openings, words in (((0.13, 0.1), ""), ((0.13, 0.06, *[0.0] * 5), "has moved")):
        found = verdict(carry, [(arm, scene(held=True) | drawer(o, 0.13)) for o in openings])
        assert (words in found, bool(found)) == (True, bool(words))


def test_an_earlier_result_must_last_unless_the_plan_moves_it_on():
    outcomes, gone = Outcomes(0.095), scene((0.2, 0, 0))
    assert not verdict(PLACE, [(arm_at(AWAY), scene())], outcomes)
    outcomes.review(scene((0.03, 0, 0), seen=False))
    with pytest.raises(Undone) as caught:
        outcomes.review(gone)
    assert (caught.value.primitive, caught.value.code) == (PLACE, FailureCode.SCENE_CHANGED)
    assert not verdict(PLACE, [(arm_at(AWAY), scene())], outcomes)
    outcomes.begin(Primitive(Kind.PUSH, "plate"), arm_at(AWAY), scene())
    outcomes.review(gone)


@pytest.mark.parametrize(("end", "is_shut"), [(0.0, True), (0.085, False)])
def test_where_the_cabinet_passes_for_the_drawer_its_travel_decides(end, is_shut):
    all_seen = {"drawer": track("drawer", drawer(end, 0.13)["drawer"].points)}
    frames = [(arm_at(AWAY), drawer(0.13, 0.13)), (arm_at(AWAY), all_seen)]
    assert (verdict(Primitive(Kind.PUSH, "drawer"), frames) == "") == is_shut
