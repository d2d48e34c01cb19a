"""The blueprint planner with the real model, and its grammar against generated wordings."""

import re

import numpy as np
import pytest

from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.vlm.text import normalise
from leap_planner.blueprint import BlueprintPlanner, BlueprintSettings
from leap_planner.blueprint_language import blueprint_pattern, read_blueprint
from leap_training.blueprint.simulated import scene_pictures
from leap_training.blueprint.wordings import Wordings


@pytest.fixture(scope="module")
def planner():
    return BlueprintPlanner(BlueprintSettings())


@pytest.fixture(scope="module")
def image():
    return scene_pictures(1, seed=999)[0]


@pytest.mark.parametrize(
    ("instruction", "steps"),
    [
        ("Pick sponge and place on the plate", ["put the sponge on the plate"]),
        ("grab the cube and drop it into the top drawer", ["put the cube in the top drawer"]),
        ("Push in the top drawer.", ["close the top drawer"]),
        ("open the top drawer", ["open the top drawer"]),
        ("pick up the banana", ["pick up the banana"]),
        (
            "put the blue cup on the cabinet, then close the top drawer",
            ["put the blue cup on the cabinet", "close the top drawer"],
        ),
    ],
)
def test_plans(planner, image, instruction, steps):
    assert planner.plan(instruction, image) == steps


@pytest.mark.parametrize(
    ("instruction", "reason"),
    [
        ("", "empty"),
        ("where is the cup?", "question"),
        ("don't touch the cup", "what not to do"),
        ("wash the cup", "more than the planner offers"),
        ("good evening", "does not ask for a task"),
    ],
)
def test_refuses_with_a_reason(planner, image, instruction, reason):
    with pytest.raises(TaskError, match=reason) as caught:
        planner.plan(instruction, image)
    assert caught.value.code is FailureCode.BAD_INSTRUCTION


def test_refuses_what_is_not_an_image(planner):
    with pytest.raises(TaskError, match="RGB image"):
        planner.plan("close the drawer", np.zeros((480, 640), np.uint8))


def test_a_missing_adapter_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="safetensors"):
        BlueprintPlanner(BlueprintSettings(adapter=str(tmp_path)))


def test_too_many_steps_are_refused():
    steps = [f"close the {level} drawer" for level in ("top", "bottom") * 4][:7]
    with pytest.raises(TaskError, match="more than 6 steps"):
        read_blueprint("; ".join(steps), ", ".join(steps))


def test_right_plans_pass_and_plans_with_a_step_dropped_or_added_do_not():
    wordings = Wordings(seed=7, unseen=True)
    for wording in (wordings.instruction() for _ in range(200)):
        steps = list(wording.steps)
        if wording.refusal or len(set(steps)) < len(steps):
            continue
        request, answer = normalise(wording.text), "; ".join(steps)
        assert re.fullmatch(blueprint_pattern(request), answer)
        assert read_blueprint(answer, request) == steps
        dropped = [steps[:i] + steps[i + 1 :] for i in range(len(steps))]
        reordered = [steps[::-1]] if len(steps) > 1 else []
        for wrong in (*dropped, *reordered, [*steps, steps[0]]):
            with pytest.raises(TaskError):
                read_blueprint("; ".join(wrong), request)
