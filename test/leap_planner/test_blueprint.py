"""The blueprint planner with the real model, and its grammar against generated wordings."""

import re
from dataclasses import replace

import numpy as np
import pytest

from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.vlm.backend import open_backend
from leap_core.vlm.idioms import plain_request
from leap_planner.blueprint import BlueprintPlanner, BlueprintSettings
from leap_planner.blueprint_language import blueprint_pattern, blueprint_question, read_blueprint
from leap_planner.prerequisites import CUP, ON_PLATE, SHUT
from leap_training.blueprint.scenes import random_pictures
from leap_training.blueprint.wordings import Wordings
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

CLEAR = "put the thing on the plate next to the plate"


class Echo:
    """A model that repeats the request's steps, and sees what it is told to."""

    def __init__(self, counts):
        self._counts = counts

    def answer(self, questions, _image):
        return [question.draft for question in questions]

    def count(self, what, _image):
        return self._counts.get(what)


def picture_of(task):
    return World(find_task(task), 0).capture()[0].rgb


@pytest.fixture(scope="module")
def backend():
    return open_backend(BlueprintSettings())


@pytest.fixture(scope="module")
def planner(backend):
    return BlueprintPlanner(BlueprintSettings(), backend)


@pytest.fixture(scope="module")
def image():
    return picture_of("T3")


@pytest.mark.parametrize(
    ("instruction", "steps"),
    [
        ("Pick sponge and place on the plate", ["put the sponge on the plate"]),
        ("grab the cube and drop it into the top drawer", ["put the cube in the top drawer"]),
        ("Push in the top drawer.", ["close the top drawer"]),
        (
            "Hit the button, then empty the jug into the pan",
            ["press the button", "pour the jug into the pan"],
        ),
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


@pytest.mark.parametrize(
    ("task", "steps"),
    [
        ("B1", ["open the top drawer", "put the cube in the top drawer"]),
        ("B2", [CLEAR, "put the cube on the plate"]),
        ("B4", [f"put the {side} cup on the cabinet" for side in ("right", "left")]),
    ],
)
def test_reads_the_picture(planner, task, steps):
    assert planner.plan(find_task(task).instruction, picture_of(task)) == steps


def test_counts_nothing_in_a_picture_unlike_the_cell(backend):
    assert backend.count(SHUT["top"], next(random_pictures())) is None


def test_neither_a_draft_nor_company_changes_an_answer(backend, image):
    first, second = map(blueprint_question, ("drop the pen into the tub", "shut the door"))
    alone = [backend.answer([replace(q, draft="")], image)[0] for q in (first, second)]
    misled = replace(first, draft="put the pen on the pen")
    assert backend.answer([misled, second], image) == alone


def test_an_unsound_answer_gives_way_to_the_next_likeliest(backend, image):
    question = blueprint_question("move the pen to the tray")
    (first,) = backend.answer([question], image)
    (second,) = backend.answer([replace(question, is_sound=lambda text: text != first)], image)
    assert {first, second} == {"put the pen on the tray", "put the pen in the tray"}


FILL, OPEN, SHUT_IT = "put the pen in the top drawer", "open the top drawer", "close the top drawer"
SERVE = "put the pen on the plate"


@pytest.mark.parametrize(
    ("asked", "counts", "steps"),
    [
        ([FILL], {SHUT["top"]: 0, SHUT["bottom"]: 1}, [FILL]),
        ([FILL], {}, [FILL]),
        ([FILL, FILL], {SHUT["top"]: 1}, [OPEN, FILL, FILL]),
        ([OPEN, FILL], {SHUT["top"]: 1}, [OPEN, FILL]),
        ([SHUT_IT, FILL], {SHUT["top"]: 0}, [SHUT_IT, OPEN, FILL]),
        ([SERVE, SERVE], {ON_PLATE: 1}, [CLEAR, SERVE, SERVE]),
        ([CLEAR, SERVE], {ON_PLATE: 1}, [CLEAR, SERVE]),
        (["put the pen next to the plate"], {ON_PLATE: 1}, ["put the pen next to the plate"]),
        (["pick up the cup on the left"], {}, ["pick up the left cup"]),
        (["pick up the cups"], {CUP: 1}, ["pick up the cup"]),
    ],
)
def test_adds_only_what_the_picture_and_the_earlier_steps_call_for(image, asked, counts, steps):
    planner = BlueprintPlanner(BlueprintSettings(), Echo(counts))
    assert planner.plan(", then ".join(asked), image) == steps


def test_picture_reading_can_be_turned_off(image):
    planner = BlueprintPlanner(BlueprintSettings(read_picture=False), Echo({SHUT["top"]: 1}))
    assert planner.plan(FILL, image) == [FILL]


@pytest.mark.parametrize("cups", [None, 0, 1, 3])
def test_both_cups_must_be_two(image, cups):
    with pytest.raises(TaskError, match="name each one"):
        BlueprintPlanner(BlueprintSettings(), Echo({CUP: cups})).plan(
            "put both cups on the tray", image
        )


def test_a_labs_own_verbs_are_passed_on(image):
    planner = BlueprintPlanner(BlueprintSettings(own_verbs="wipe, stir"), Echo({}))
    assert planner.plan(f"Wipe the tray, then {OPEN}", image) == ["wipe the tray", OPEN]


def test_an_earlier_step_overrides_the_picture_across_a_labs_own_verb(image):
    planner = BlueprintPlanner(BlueprintSettings(own_verbs="wipe"), Echo({SHUT["top"]: 1}))
    steps = [OPEN, "wipe the pen", FILL]
    assert planner.plan(", then ".join(steps), image) == steps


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
    for wording in (wordings.instruction() for _ in range(100)):
        steps = list(wording.steps)
        is_circular = any(step.object == step.target for step in wording.meanings)
        if wording.refusal or is_circular or len(set(steps)) < len(steps):
            continue
        request, answer = plain_request(wording.text), "; ".join(steps)
        assert re.fullmatch(blueprint_pattern(request), answer)
        assert [text for text, _ in read_blueprint(answer, request)] == steps
        dropped = [steps[:i] + steps[i + 1 :] for i in range(len(steps))]
        reordered = [steps[::-1]] if len(steps) > 1 else []
        for wrong in (*dropped, *reordered, [*steps, steps[0]]):
            with pytest.raises(TaskError):
                read_blueprint("; ".join(wrong), request)
