"""The `novel` and `composed` tasks are in no data of the policy, planner, grounder or library."""

import re
from itertools import islice

import numpy as np
import pytest

from leap_core.weights import load_weights
from leap_training.blueprint.scenes import scene_task
from leap_training.blueprint.simulated import training_texts
from leap_training.demonstrations import DEMONSTRATED
from leap_training.gallery import gallery_task
from mask_tracker.gallery import SHIPPED_GALLERY, Gallery
from primitive_assembler.library import SHIPPED_LIBRARY, load_library
from robot_cell.sim.props import DISTRACTORS, PROPS
from robot_cell.sim.tasks import FIRST_TRAINING_SEED, load_tasks
from vla_executor.point_policy import SHIPPED_POLICY, PolicyHeader

# Wider than the tasks themselves: a text may not so much as mention all of one row.
HELD_OUT = {
    "T7": ("sponge", "caddy|compartment"),
    "T8": ("cube", "cabinet"),
    "T9": ("blue (cup|mug)",),
    "T10": ("cup", "cabinet", "drawer"),
    "T11": ("sponge", "plate", "cube", "caddy|compartment"),
}


def held_out_in(text):
    return [
        name
        for name, words in HELD_OUT.items()
        if all(re.search(rf"\b({word})s?\b", text.casefold()) for word in words)
    ]


def assert_shows_nothing_held_out(task):
    assert "blue cup" not in (*task.things, *task.lying)
    for pair in (*task.lying.items(), *task.goals):
        assert not held_out_in(" ".join(pair))


def test_the_check_knows_every_held_out_task():
    held_out = {n: t for n, t in load_tasks().items() if t.suite in ("novel", "composed")}
    assert held_out.keys() == HELD_OUT.keys()
    assert all(name in held_out_in(task.instruction) for name, task in held_out.items())


def test_the_policy_learnt_from_the_demonstrated_tasks_alone():
    demonstrated = [task for task in load_tasks().values() if task.suite in DEMONSTRATED]
    learnt = load_weights(SHIPPED_POLICY, PolicyHeader)[1].instructions
    assert set(learnt) == {task.instruction for task in demonstrated}
    for task in demonstrated:
        assert not held_out_in(task.instruction)
        assert_shows_nothing_held_out(task)


def test_the_library():
    for instruction, plan in load_library(SHIPPED_LIBRARY):
        assert not held_out_in(f"{instruction} {' '.join(map(str, plan))}")


def test_the_planners_texts():
    for context, prompt, steps in islice(training_texts(seed=0), 7000):
        for text in (*context.splitlines(), " ".join([prompt, *steps])):
            assert not held_out_in(text), text


@pytest.mark.parametrize("draw", [scene_task, gallery_task])
def test_the_planners_and_the_grounders_pictures(draw):
    for index in range(1500):
        assert_shows_nothing_held_out(draw(np.random.default_rng(FIRST_TRAINING_SEED + index)))


def test_no_other_cup_is_blue():
    assert "blue cup" not in (*DISTRACTORS, *Gallery.load(SHIPPED_GALLERY).labels)
    for name in ("cup", "left cup", "right cup"):
        assert all(blue < max(red, green) for red, green, blue in PROPS[name].colours)
