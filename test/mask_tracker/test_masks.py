"""The real DINOv2 and SAM on rendered scenes. The simulator's truth only scores them."""

import numpy as np
import pytest

from leap_core import regions
from leap_core.failures import TaskError
from leap_training.expert import PERIOD, Expert, perform
from mask_tracker.gallery import SHIPPED_GALLERY, Gallery
from mask_tracker.grounder import Grounder, GrounderSettings
from mask_tracker.segmenter import Box
from mask_tracker.task_masks import TaskMasks
from mask_tracker.teaching import teach
from mask_tracker.tracker import Tracker
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World


@pytest.fixture(scope="module")
def grounder():
    return Grounder(GrounderSettings())


def distance(points, position):
    return np.linalg.norm((regions.centre(points) - position)[:2])


def test_names_colours_and_parts_are_found(grounder):
    world = World(find_task("T9"), 0)
    names = ["blue cup", "plate", "left compartment", "right caddy", "top of the cabinet"]
    places = ["plate", "left compartment", "right compartment", "cabinet"]
    expected = [truth.centre_of(world, "blue cup")]
    expected += [truth.surface_of(world, place)[1][:3, 3] for place in places]
    for sighting, position in zip(grounder.find(names, world.capture()[0]), expected, strict=True):
        assert distance(sighting.points, position) < 0.02, sighting.name


@pytest.mark.parametrize("seed", [6008, 6011], ids=["face on", "with a face apart"])
def test_an_awkward_cube_is_found_once(grounder, seed):
    world = World(find_task("D4"), seed)
    (cube,) = grounder.find(["cube"], world.capture()[0])
    assert distance(cube.points, truth.centre_of(world, "cube")) < 0.015


def test_what_lies_on_a_plate_is_found_with_a_free_spot_for_it(grounder):
    world = World(find_task("B2"), 0)
    cover, spot = grounder.find(["thing on the plate", "next to the plate"], world.capture()[0])
    assert distance(cover.points, truth.centre_of(world, "sponge")) < 0.015
    assert 0.13 < distance(spot.points, truth.centre_of(world, "plate")) < 0.35


@pytest.mark.parametrize(("name", "words"), [("cup", "say which"), ("purple cup", "does not see")])
def test_an_ambiguous_or_absent_thing_is_refused(grounder, name, words):
    with pytest.raises(TaskError, match=words):
        grounder.find([name], World(find_task("T9"), 0).capture()[0])


def test_masks_follow_a_carried_cup_and_a_pushed_drawer(grounder):
    world = World(find_task("T10"), 0)
    cell = SimulatedCell(world, Limits())
    tracker = Tracker(grounder.find(["cup", "top drawer"], world.capture()[0]), cell.state(0))
    opening, start, overlaps = truth.opening_of(world, "top drawer"), tracker.tracks(0)[1], []
    for action in Expert(cell).actions():
        arm, pictures = cell.state(0), world.capture()
        tracker.update(pictures[0], arm)
        cup, drawer = tracker.tracks(0, pictures)
        assert distance(cup.points, truth.centre_of(world, "cup")) < 0.015
        real, ours = truth.mask_of(world, "cup", pictures[0].camera), cup.scene.full(480, 640)
        overlaps.append((real & ours).sum() / max((real | ours).sum(), 1))
        perform(cell, action)
    assert np.mean(overlaps) > 0.6
    assert distance(drawer.points, regions.centre(start.points)) == pytest.approx(opening, abs=0.02)
    world.data.qpos[world.model.joint(world.model.body("cup").jntadr[0]).qposadr[0] + 1] -= 0.8
    cell.advance(PERIOD)
    tracker.update(world.capture()[0], cell.state(0))
    assert tracker.tracks(0)[0].confidence < 0.3, "a cup that is gone is reported lost"


def pixel_of(world, name):
    return world.cameras()[0].project(truth.centre_of(world, name)[None])[0][0]


def test_a_click_settles_an_ambiguous_name(grounder):
    world = World(find_task("T9"), 0)
    click = Box(*pixel_of(world, "cup"), *pixel_of(world, "cup"))
    (found,) = grounder.find(["cup"], world.capture()[0], {"cup": click})
    assert distance(found.points, truth.centre_of(world, "cup")) < 0.015


def test_a_thing_taught_from_one_picture_is_found_in_another(tmp_path):
    gallery, path = Gallery.load(SHIPPED_GALLERY), tmp_path / "lab.safetensors"
    del gallery.patches["sponge"], gallery.cut_outs["sponge"]
    gallery.save(path)
    first, second = (World(find_task("T1"), seed) for seed in (0, 1))
    pixel = pixel_of(first, "sponge")
    teach("The Scouring Pad", first.capture()[0].rgb, Box(*(pixel - 30), *(pixel + 30)), path)
    taught = Grounder(GrounderSettings(gallery=str(path)))
    pad, plate = taught.find(["scouring pad", "plate"], second.capture()[0])
    assert distance(pad.points, truth.centre_of(second, "sponge")) < 0.015
    assert distance(plate.points, truth.centre_of(second, "plate")) < 0.015


def test_a_moved_thing_is_grounded_again_when_its_colours_do_not_find_it(grounder, monkeypatch):
    monkeypatch.setattr("mask_tracker.finding_again.by_colour", lambda *_: None)
    world = World(find_task("T1"), 0)
    cell = SimulatedCell(world, Limits())
    masks = TaskMasks(grounder, ["sponge"], {}, world.capture()[0], cell.state(0))
    masks.update(*world.capture(), cell.state(0))
    joint = world.model.joint(world.model.body("sponge").jntadr[0])
    world.data.qpos[joint.qposadr[0] :][:2] = (0.75, 0.1)
    cell.advance(PERIOD)
    for tick in range(1, 6):
        (track,) = masks.update(*world.capture(tick / 10), cell.state(tick / 10))
    assert track.confidence > 0.3
    assert distance(track.points, truth.centre_of(world, "sponge")) < 0.015
