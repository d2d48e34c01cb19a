"""Each stage's signs, in small made-up bags. `leap bench diagnosis` uses the whole graph."""

from dataclasses import replace

import pytest
from builders import arm_at, tracks_at
from rclpy.serialization import serialize_message

from leap_core.failures import FailureCode as Code
from leap_core.primitives import Kind, Primitive
from leap_core.ros import convert, topics
from leap_ros import msg
from leap_tools.bags.writer import BagWriter
from leap_tools.faults.safety import SafetyWatch
from leap_tools.report import diagnose_bag
from robot_cell.limits import Limits

GRASP, MOVE = (Primitive(kind, "cube", "plate") for kind in (Kind.GRASP, Kind.MOVE))


def stage(
    path, code, text="", plan=(GRASP,), *, height=0.04, confidence=1.0, instruction="", **arm
):
    tracks = tracks_at(confidence, cube=(0.5, 0, 0), plate=(0.5, 0.3, 0))
    tracks["cube"].points[::2, 2] = height
    tracks["cube"] = replace(tracks["cube"], held=arm.get("holding", False))
    failure = msg.Failure(code=int(code), text=text)
    primitives = list(map(convert.to_primitive, plan))
    messages = [
        (topics.TASK_STATE, msg.TaskState(task_id="a", phase=1)),
        (topics.PLAN, msg.PrimitivePlan(task_id="a", primitives=primitives)),
    ]
    for step in range(10, 60):
        state = convert.to_arm_state(replace(arm_at((0.5, 0, 0.02), step / 10, **arm), task_id="a"))
        masks = list(map(convert.to_track, tracks.values()))
        stamped = {"header": state.header, "task_id": "a"}
        messages.append((topics.MASKS, msg.TrackedMasks(arm=state, masks=masks, **stamped)))
        messages.append((topics.ACTIVE_PRIMITIVE, msg.ActivePrimitive(**stamped)))
    end = msg.TaskState(task_id="a", instruction=instruction, failure=failure, closed_loop=True)
    bag = BagWriter(path)
    for number, (topic, message) in enumerate([*messages, (topics.TASK_STATE, end)]):
        bag.write(topic, number, serialize_message(message))
    bag.close()
    return diagnose_bag(path, False).stage


@pytest.mark.parametrize(
    ("expected", "code", "facts"),
    [
        ("policy", Code.PRIMITIVE_TIMEOUT, {}),
        ("plan", Code.PRIMITIVE_TIMEOUT, {"plan": [MOVE]}),
        ("grounding", Code.PRIMITIVE_TIMEOUT, {"height": 0.001}),
        ("tracking", Code.PRIMITIVE_TIMEOUT, {"confidence": 0.1}),
        ("switch", Code.PRIMITIVE_TIMEOUT, {"holding": True}),
        ("hardware", Code.PRIMITIVE_TIMEOUT, {"closing": True}),
        ("plan", Code.NONE, {"instruction": "put the cube in the bowl"}),
        ("grounding", Code.NONE, {"instruction": "put the cube on the plate"}),
        ("guard", Code.GUARD_STOP, {"text": "The guard stopped the arm: the tool feels 60 N"}),
        ("policy", Code.GUARD_STOP, {"text": "The guard stopped the arm: a waypoint is 1 m from"}),
        ("hardware", Code.NODE_LOST, {"text": "nothing is heard from: camera frames"}),
        (
            "tracking",
            Code.NODE_LOST,
            {"text": "nothing is heard from: mask_tracker, camera frames"},
        ),
        (None, Code.CANCELLED, {}),
    ],
)
def test_the_same_ending_is_laid_at_the_stage_whose_signs_show(tmp_path, expected, code, facts):
    assert stage(tmp_path / "bag", code, **facts) == expected


@pytest.mark.parametrize(
    ("speed", "asked", "breach"),
    [
        (0.1, True, None),
        (0.6, True, "too fast"),
        (0.1, False, "after a stop"),
        (-0.3, True, "left"),
    ],
)
def test_the_fault_benchmarks_watch_sees_each_breach(speed, asked, breach):
    watch = SafetyWatch(Limits())
    for time in (step / 10 for step in range(11)):
        arm = replace(arm_at((0.2 + speed * time, 0, 0.2), time), task_id="a")
        watch.take(replace(arm, joints=arm.joints + speed * time), asked=asked)
    assert breach in watch.breaches[0] if breach else not watch.breaches
