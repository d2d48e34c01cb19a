from itertools import islice

import numpy as np
import pytest

from leap_training.expert import Expert, perform
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World


@pytest.mark.parametrize(
    ("task", "thing", "least"),
    [("D1", "plate", 0.04), ("D2", "cup", 0.03), ("D3", "cube", 0.0), ("D4", "top drawer", 0.1)],
)
def test_each_disturbance_comes_in_mid_task_and_leaves_the_hand_as_it_should(task, thing, least):
    cell = SimulatedCell(World(find_task(task), 0), Limits())
    before = truth.centre_of(cell.world, thing)
    cell.advance(0.2)
    assert not cell.disturbance.happened
    for action in islice(Expert(cell).actions(), 60):
        perform(cell, action)
        if cell.disturbance.happened:
            break
    assert cell.disturbance.happened
    assert not cell.controller.latched
    assert np.linalg.norm(truth.centre_of(cell.world, thing) - before) > least
    assert cell.state(0).holding == (task in ("D1", "D4"))
