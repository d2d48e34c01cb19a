"""The primitive planner with the real models, and its validator."""

import pytest

from leap_core.failures import TaskError
from leap_core.primitives import Kind, Primitive
from leap_training.blueprint.scenes import random_pictures
from primitive_assembler.library import write_library
from primitive_assembler.planner import PlannerSettings, PrimitivePlanner


class Babbler:
    def answer(self, questions, _image):
        return ["place: cup, plate"] * len(questions)


@pytest.fixture(scope="module")
def planner():
    return PrimitivePlanner(PlannerSettings())


@pytest.fixture(scope="module")
def image():
    return next(random_pictures())


def put(thing, place, carry):
    return [f"{kind}({thing}, {place})" for kind in ("grasp", carry, "place")]


@pytest.mark.parametrize(
    ("steps", "plan"),
    [
        (
            ["put the blue cup on the cabinet", "close the top drawer"],
            [*put("blue cup", "cabinet", "lift"), "push(top drawer)"],
        ),
        (
            ["put the sponge in the left compartment of the caddy"],
            put("sponge", "left compartment of the caddy", "move"),
        ),
        (["put the sponge to the right of the plate"], put("sponge", "right of the plate", "move")),
        (["Pick up the sponge.", "Place the sponge on the plate."], put("sponge", "plate", "move")),
        (
            ["put the thing on the plate next to the plate", "put the pen on the tray"],
            [*put("thing on the plate", "next to the plate", "move"), *put("pen", "tray", "move")],
        ),
        (["open the lid", "turn the dial"], ["rotate(lid)", "grasp(dial)", "twist(dial)"]),
        (
            ["pour the cup into the pan"],
            [
                *(f"{kind}(cup, pan)" for kind in ("grasp", "move", "tilt")),
                *(f"{kind}(cup, next to the pan)" for kind in ("move", "place")),
            ],
        ),
        (["open the top drawer", "pick up the banana"], ["pull(top drawer)", "grasp(banana)"]),
    ],
)
def test_plans(planner, image, steps, plan):
    assert [str(primitive) for primitive in planner.plan(steps, image)] == plan


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [""],
        ["wash the cup"],
        ["push the cup"],
        ["close the lid"],
        ["close the drawer"] * 7,
        ["pick up the cup", "close the drawer"],
    ],
)
def test_refuses(planner, image, steps):
    with pytest.raises(TaskError):
        planner.plan(steps, image)


def test_an_answer_that_was_not_offered_is_refused(image):
    with pytest.raises(TaskError, match="malformed"):
        PrimitivePlanner(PlannerSettings(), Babbler()).plan(["put the pen on the shelf"], image)


def test_a_labs_own_library_decides_the_sequences(tmp_path, image):
    def shown(kinds, thing, target=""):
        return [Primitive(Kind(kind), thing, target) for kind in kinds.split()]

    library = {
        "Open the jar": shown("grasp twist twist lift", "jar"),
        "put the bottle on the rack": shown("grasp tilt", "bottle", "rack"),
        "wipe the tray": shown("grasp move push place", "cloth", "tray"),
    }
    write_library(tmp_path / "library.yaml", library.items())
    planner = PrimitivePlanner(PlannerSettings(library=str(tmp_path / "library.yaml")), Babbler())
    assert planner.plan(
        ["open the red jar", "wipe the desk", "put the can on the rack"], image
    ) == [
        *shown("grasp twist twist lift", "red jar"),
        *shown("grasp move push place", "cloth", "desk"),
        *shown("grasp tilt", "can", "rack"),
    ]
    for step in ("press the button", "wipe the desk and dance"):
        with pytest.raises(TaskError, match="shows no way"):
            planner.plan([step], image)
