"""The primitive planner with the real models, and its validator."""

import random

import pytest

from leap_core.failures import TaskError
from leap_core.primitives import Kind
from leap_training.blueprint.simulated import scene_pictures
from primitive_assembler.planner import PlannerSettings, PrimitivePlanner
from primitive_assembler.planner_language import read_primitives


@pytest.fixture(scope="module")
def planner():
    return PrimitivePlanner(PlannerSettings())


@pytest.fixture(scope="module")
def image():
    return scene_pictures(1, seed=999)[0]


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
        (["open the top drawer", "pick up the banana"], ["pull(top drawer)", "grasp(banana)"]),
    ],
)
def test_plans(planner, image, steps, plan):
    assert [str(primitive) for primitive in planner.plan(steps, image)] == plan


@pytest.mark.parametrize("steps", [[], [""], ["wash the cup"], ["close the drawer"] * 7])
def test_refuses(planner, image, steps):
    with pytest.raises(TaskError):
        planner.plan(steps, image)


def test_whatever_the_model_answers_a_plan_is_the_one_asked_for_and_suits_one_gripper():
    right = {
        "pick up the cup": ["grasp: cup"],
        "put the cup on the plate": [
            "grasp move place: cup, plate",
            "grasp lift place: cup, plate",
        ],
        "put the plate on the cup": [
            "grasp move place: plate, cup",
            "grasp lift place: plate, cup",
        ],
        "close the drawer": ["push: drawer"],
        "open the drawer": ["pull: drawer"],
    }
    answers = [a for group in right.values() for a in group] + ["place: cup, plate", "grasp: ", ""]
    choose, accepted = random.Random(0), 0
    for _ in range(400):
        steps = choose.choices(list(right), k=choose.randint(1, 3))
        pairs = [(s, choose.choice(right[s] if choose.random() < 0.7 else answers)) for s in steps]
        try:
            plan = read_primitives(pairs)
        except TaskError:
            continue
        accepted += 1
        assert all(answer in right[step] for step, answer in pairs)
        held = None
        for primitive in plan:
            carries = primitive.kind in (Kind.MOVE, Kind.LIFT, Kind.PLACE)
            assert held == ((primitive.object, primitive.target) if carries else None)
            keeps = primitive.kind in (Kind.GRASP, Kind.MOVE, Kind.LIFT)
            held = (primitive.object, primitive.target) if keeps else None
    assert accepted > 100
