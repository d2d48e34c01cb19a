"""Scenes from a user's suite file."""

import mujoco
import numpy as np
import pytest

from leap_core.failures import InputError
from robot_cell.sim import truth
from robot_cell.sim.suite_file import read_suite_file
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

SUITE = """\
trials: 3
objects:
  tea tin: {shape: cylinder, size: [0.05, 0.14], colour: "#c04000", mass: 0.12}
  tray: {shape: tray, size: [0.16, 0.12, 0.03], colour: steel blue, mass: 0.2}
tasks:
  rangée:
    instruction: put the tea tin in the tray
    fixtures: [tray]
    things: [tea tin]
    at: {tea tin: [0.45, -0.1]}
    distractors: false
    goals: [[tea tin, tray]]
  T1:
setups:
  on:
  off: {supervisor.closed_loop: false}
"""


def saved(folder, text, encoding="utf-8"):
    (path := folder / "suite.yaml").write_bytes(text.encode(encoding))
    return path


def test_a_thing_of_the_users_own_is_built_as_described_and_judged(tmp_path):
    world = World(find_task(f"{saved(tmp_path, SUITE)}:rangée"), 0)
    assert {item.name for item in world.layout.placements} == {"cabinet", "tray", "tea tin"}
    assert world.model.body("tea tin").mass == pytest.approx(0.12)
    assert world.model.body("tray").mass == pytest.approx(0.2)
    np.testing.assert_allclose(truth.centre_of(world, "tea tin"), (0.45, -0.1, 0.07), atol=1e-3)
    assert truth.unmet_goals(world) == ["the tea tin is not at the tray"]
    joint = world.data.joint(world.model.body("tea tin").jntadr[0])
    joint.qpos[:3] = truth.pose_of(world, "tray")[:3, 3] + (0, 0, 0.006)
    mujoco.mj_step(world.model, world.data, 100)
    assert truth.unmet_goals(world) == []


def test_a_jug_on_the_cabinet_holds_its_marbles_and_a_cupcake_may_lie_on_its_side(tmp_path):
    text = """\
objects: {cupcake: {shape: box, size: [0.04, 0.04, 0.04], colour: pink}}
tasks:
  tea: {instruction: wait, things: cupcake, lying: {jug: cabinet}, goals: [cupcake, table]}
"""
    world = World(find_task(str(saved(tmp_path, text))), 0)
    jug = truth.centre_of(world, "jug")
    np.testing.assert_allclose(truth.centre_of(world, "marble 1"), jug, atol=0.03)
    joint = world.data.joint(world.model.body("cupcake").jntadr[0])
    joint.qpos[2:] = 0.021, 0.5**0.5, 0.5**0.5, 0, 0
    mujoco.mj_step(world.model, world.data, 100)
    assert truth.unmet_goals(world) == []


def test_a_file_alone_means_its_first_task_and_may_name_shipped_ones(tmp_path):
    path = saved(tmp_path, SUITE)
    assert find_task(str(path)).things == ("tea tin",)
    assert find_task(f"{path}:T1") == find_task("T1")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SUITE.replace("\n", "\r\n"), "utf-8-sig"),
        (SUITE, "utf-16"),
        (SUITE.replace("trials: 3", 'trials: "3"').replace("put the", "put\xa0 the"), "utf-8"),
        ("---\n" + SUITE.replace("colour", "color") + "\n\nparameters:\n", "utf-8"),
        (SUITE.replace("[[tea tin, tray]]", "[tea tin, tray]"), "utf-8"),
        (SUITE.replace("[[tea tin, tray]]", "{tea tin: tray}"), "utf-8"),
        (SUITE.replace("[tea tin]", "tea tin").replace("0.12}", "12e-2}"), "utf-8"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    wanted = read_suite_file(saved(tmp_path, SUITE))
    assert list(wanted.setups) == ["on", "off"]
    assert read_suite_file(saved(tmp_path, text, encoding)) == wanted


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("trials", "trails", "nearest is trials"),
        ("setups", "set-ups", "nearest is setups"),
        ("goals", "goal", "nearest is goals"),
        ("mass: 0.12", "mas: 0.12", "nearest is mass"),
        ("things: [tea tin]", "things: [teatin]", "nearest is tea tin"),
        ("tea tin, tray]]", "tea tin, plate]]", "no goal for the tea tin called plate"),
        ("[0.05, 0.14]", "[50, 140]", "metres"),
        ("[0.05, 0.14]", "[0.05]", "diameter, height"),
        ("[0.45, -0.1]", "[45, -10]", "metres"),
        ("steel blue", "[70, 130, 180]", "0 to 1"),
        ("  tray: {", "  cube: {", "shipped"),
        ("  tray: {", "  marble 1: {", "shipped"),
        ("  tray: {", "  open: {", "or a goal"),
        ("goals: [[tea tin, tray]]", "screened: true", "needs a goal"),
        ("fixtures: [tray]", "fixtures: [tray, tray]", "twice"),
        ("  on:", "  off:", "twice"),
        ("trials: 3", "trials: yes", "integer"),
        ("distractors: false", "disturbance: shut the drawer", "nothing to work on"),
    ],
)
def test_a_mistake_is_named(tmp_path, right, wrong, words):
    with pytest.raises(InputError, match=words):
        read_suite_file(saved(tmp_path, SUITE.replace(right, wrong)))
