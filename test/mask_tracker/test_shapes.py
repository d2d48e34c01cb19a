"""What depth says about free and taken places. The simulator's masks stand in for SAM's."""

import numpy as np
import pytest

from leap_core import regions
from mask_tracker import shapes
from robot_cell.sim import fixtures, truth
from robot_cell.sim.props import PROPS
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World


def look(task, seed, name):
    world = World(find_task(task), seed)
    scene = world.capture()[0]
    return world, scene, shapes.solid(truth.mask_of(world, name, scene.camera), scene)


@pytest.mark.parametrize("seed", range(4))
def test_a_spot_next_to_a_thing_is_on_the_table_and_clear_of_everything(seed):
    world, scene, plate = look("B2", seed, "plate")
    x, y, z = regions.centre(shapes.nearest_free_spot(plate, scene))
    assert abs(z) < 0.004
    for item in world.layout.placements:
        assert np.hypot(x - item.x, y - item.y) > 0.05 + min(PROPS[item.name].footprint)


def test_only_what_lies_on_a_plate_counts_as_on_it():
    world, scene, plate = look("B2", 0, "plate")
    found, sponge = shapes.lying_on(plate, scene), truth.mask_of(world, "sponge", scene.camera)
    assert (found & sponge).sum() > 0.7 * (found | sponge).sum()
    _, scene, plate = look("T1", 0, "plate")
    assert shapes.lying_on(plate, scene).sum() < shapes.MIN_POINTS


@pytest.mark.parametrize("seed", range(4))
def test_a_second_thing_lands_beside_the_first(seed):
    world, scene, cabinet = look("X1", seed, "cabinet")
    origin = np.array([0.3 + 0.1 * seed, -0.2, 0.0])
    spot = regions.centre(shapes.landing(scene.points(cabinet), scene, origin))
    way = np.linspace(origin, spot, 100) - truth.centre_of(world, "cup")
    assert np.linalg.norm(way[:, :2], axis=1).min() > 0.062
    assert spot[2] == pytest.approx(fixtures.CABINET_SIZE[2], abs=0.004)
    assert regions.depth_inside(scene.points(cabinet), spot) > 0.025


@pytest.mark.parametrize(
    ("task", "name"), [("T2", "cabinet"), ("T1", "plate"), ("T3", "top drawer")]
)
def test_an_empty_target_is_used_in_the_middle(task, name):
    _, scene, target = look(task, 0, name)
    assert shapes.landing(scene.points(target), scene, np.zeros(3)) is None


def test_two_cups_in_one_mask_come_apart_and_one_cup_does_not():
    world, scene, _ = look("B4", 0, "plate")
    left, right = (truth.mask_of(world, f"{side} cup", scene.camera) for side in ("left", "right"))
    assert len(shapes.separate(left, scene)) == 1
    pieces = shapes.separate(left | right, scene)
    assert sorted((piece & left).sum() / piece.sum() for piece in pieces) == [0, 1]
