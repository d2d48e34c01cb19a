"""The shipped rules, in both forms."""

import gc
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import arm_at
from scipy.spatial.transform import Rotation
from sketches import SKETCHES, bare, sketch

from leap_core import regions
from leap_core.geometry import make_pose
from leap_core.primitives import Kind, Primitive
from primitive_assembler.boundaries import Search, find_boundaries
from primitive_assembler.recording import Recording
from primitive_assembler.rule_run import Run
from primitive_assembler.rules import Rules, rules_path
from primitive_assembler.window import Switch, replay

RULES = Rules(rules_path(""))
PUT = "grasp move place"


def cut_short(recording, seconds):
    count = recording.time.searchsorted(seconds)
    frames = {k: v[:count] for k, v in vars(recording).items() if isinstance(v, np.ndarray)}
    return replace(
        recording, **frames, middles={k: v[:count] for k, v in recording.middles.items()}
    )


def test_the_sketches_cover_every_primitive():
    assert (
        {Kind(word) for name in SKETCHES for word in name.split()} == set(RULES.terms) == set(Kind)
    )


@pytest.mark.parametrize("rate", [10, 20, 50])
@pytest.mark.parametrize("name", SKETCHES)
def test_both_forms_end_at_the_right_moments_despite_pauses_and_regrasps(name, rate):
    recording, plan, ends = sketch(name, rate)
    found = find_boundaries(recording, plan, RULES)
    np.testing.assert_allclose(recording.time[list(found.ends)], ends, atol=0.151)
    starts = [0, *(end + 1 for end in found.ends[:-1])]
    live = [replay(recording, plan, index, start, RULES) for index, start in enumerate(starts)]
    assert tuple(live) == found.ends


@pytest.mark.parametrize("gripper", ["opening", "closing"])
@pytest.mark.parametrize("name", SKETCHES)
def test_the_pose_and_one_gripper_signal_are_enough(name, gripper):
    recording, plan, ends = sketch(name)
    found = find_boundaries(bare(recording, gripper), plan, RULES)
    np.testing.assert_allclose(recording.time[list(found.ends)], ends, atol=0.151)


def test_a_missed_grasp_that_only_hindsight_shows_is_passed_over():
    recording, plan, ends = sketch(PUT)
    recording.tool[:, 2, 3] += np.interp(recording.time, (1.5, 1.8, 2.0), (0, 0.05, 0))
    found = find_boundaries(bare(recording, "closing"), plan, RULES)
    assert recording.time[found.ends[0]] == pytest.approx(ends[0], abs=0.1)


def test_a_recording_may_stop_after_the_release_but_not_in_mid_carry():
    recording, plan, _ = sketch(PUT)
    released = cut_short(recording, 10.0)
    assert find_boundaries(released, plan, RULES).ends[-1] == len(released.time) - 1
    found = find_boundaries(cut_short(recording, 6.0), plan, RULES)
    assert len(found.ends) == 1
    assert "ends before move(cube, plate) does: `flat(offset) < CENTRED` (line" in found.reason


def test_a_thing_let_go_beside_its_target_is_not_placed():
    recording, plan, _ = sketch(PUT)
    recording.middles["cube"][recording.time > 9] += 0.1
    assert "w.inside_target > 0`" in find_boundaries(recording, plan, RULES).reason


def test_frames_in_which_trajectory_time_stands_still_change_nothing():
    recording, plan, _ = sketch(PUT)
    rows = np.sort(np.append(np.arange(len(recording.time)), [70, 140] * 100))
    frames = {k: v[rows] for k, v in vars(recording).items() if isinstance(v, np.ndarray)}
    held = replace(recording, **frames, middles={k: v[rows] for k, v in recording.middles.items()})
    ends = find_boundaries(held, plan, RULES).ends
    assert tuple(rows[list(ends)]) == find_boundaries(recording, plan, RULES).ends


def test_a_search_leaves_nothing_for_the_garbage_collector():
    recording, plan, _ = sketch(PUT)
    gc.collect()
    others = list(map(type, gc.get_objects())).count(Run)  # an earlier test's traceback holds some
    find_boundaries(recording, plan, RULES)
    assert list(map(type, gc.get_objects())).count(Run) == others


def test_live_a_carry_without_a_target_does_not_end_in_a_pause():
    switch, points = Switch(RULES, [Primitive(Kind.MOVE, "cube")], 0), np.zeros((1, 3))
    path = [(min(0.01 * tick, 0.2), 0, 0.2 - max(0, 0.01 * (tick - 50))) for tick in range(60)]
    said = [
        switch.update(arm_at(p, t / 10, holding=True), points, None) for t, p in enumerate(path)
    ]
    assert 50 < said.index(True) < 55


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"force": np.zeros((3, 3))}, "force has the shape"),
        ({"time": -np.arange(67.0)}, "runs backwards"),
        ({"opening": np.full(67, np.nan)}, "opening is not finite"),
        ({"opening": None, "closing": None, "holding": None}, "no gripper signal"),
    ],
)
def test_a_faulty_recording_gets_a_reason(change, words):
    recording, plan, _ = sketch(PUT)
    assert (
        words in find_boundaries(replace(cut_short(recording, 3.33), **change), plan, RULES).reason
    )


def test_the_depth_inside_an_outline_agrees_with_the_live_one():
    rng, (recording, plan, _) = np.random.default_rng(0), sketch(PUT)
    frames = np.arange(len(recording.time))
    for count in (1, 2, 3, 50):
        outline, things = rng.normal(0, 0.05, (count, 3)), rng.normal(0, 0.05, (len(frames), 3))
        middles = {"cube": things, "plate": np.tile(regions.centre(outline), (len(frames), 1))}
        search = Search(replace(recording, middles=middles, outlines={"plate": outline}), plan)
        expected = [regions.depth_inside(outline, thing) for thing in things]
        np.testing.assert_allclose(
            search.signals(0, frames, 0)["inside_target"](), expected, atol=1e-6
        )


@pytest.mark.skipif("LEAP_TEST_DATA" not in os.environ, reason="needs LEAP_TEST_DATA")
def test_a_persons_pick_and_place_is_cut_around_the_grip():
    path = Path(os.environ["LEAP_TEST_DATA"], "droid/train_1/episode.json")
    episode = json.loads(path.read_text())
    pose = np.array(episode["observation.state.cartesian_position"])
    shut = np.ravel(episode["observation.state.gripper_position"])
    tool = make_pose(pose[:, :3], Rotation.from_euler("xyz", pose[:, 3:]).as_matrix())
    recording = Recording(np.arange(len(pose)) / 15, tool, opening=0.085 * (1 - shut))
    grasp, move, place = find_boundaries(recording, sketch(PUT)[1], RULES).ends
    gripped = np.flatnonzero(shut > 0.9 * shut.max())
    assert gripped[0] < grasp < move < gripped[-1] < place < len(pose) - 1
