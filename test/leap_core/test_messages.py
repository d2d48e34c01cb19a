import subprocess
from dataclasses import replace

import numpy as np
import pytest
from builders import arm_at
from rclpy.serialization import deserialize_message, serialize_message

from leap_core.failures import FailureCode
from leap_core.geometry import make_pose, tool_down
from leap_core.primitives import Kind, canonical_instruction
from leap_core.ros import convert, topics
from leap_core.ros.environment import ros_environment
from leap_core.ros.frames import TOPICS, Synchroniser
from leap_core.share import executable_path
from leap_core.values import Chunk, Patch, Track
from leap_ros import msg
from leap_tools.processes import private_domain
from primitive_assembler.task import Phase


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize(("enum", "message"), [(FailureCode, msg.Failure), (Phase, msg.TaskState)])
def test_enums_match_their_messages(enum, message):
    constants = {name: getattr(message, name) for name in dir(message) if name.isupper()}
    del constants["SLOT_TYPES"]
    assert constants == {member.name: member.value for member in enum}


def test_the_canonical_instructions_name_colours_and_no_objects():
    assert canonical_instruction(Kind.GRASP) == "Grasp the masked object with green mask"
    assert canonical_instruction(Kind.MOVE) == "Move to above the object with red mask"
    assert len({canonical_instruction(kind) for kind in Kind}) == 11


def test_a_chunk_of_tool_down_poses_survives():
    poses = np.array([make_pose((0.4, 0, 0.2), tool_down(yaw)) for yaw in np.linspace(-4, 4, 9)])
    chunk = Chunk("a", 2, 1798875000.25, 3.1, 0.1, poses, np.arange(9) > 4)
    again = convert.from_chunk(over_the_wire(convert.to_chunk(chunk)))
    np.testing.assert_allclose(again.waypoints, poses, atol=1e-12)
    assert again.gripper_closing.tolist() == chunk.gripper_closing.tolist()
    assert (again.task_id, again.observed_at, again.start) == ("a", 1798875000.25, 3.1)


def test_masks_survive():
    rng = np.random.default_rng(0)
    track = Track("cup", rng.random((9, 3)), 0.5, 0.25, Patch(3, 7, rng.random((5, 11)) > 0.5))
    track = replace(track, seen=rng.random(9) > 0.5, held=True)
    message = over_the_wire(msg.TrackedMasks(masks=[convert.to_track(track)]))
    again = convert.from_tracks(message)["cup"]
    np.testing.assert_array_equal(again.scene.full(20, 20), track.scene.full(20, 20))
    np.testing.assert_allclose(again.points, track.points, atol=1e-6)
    assert (again.seen.tolist(), again.held, again.stale) == (track.seen.tolist(), True, False)
    assert not again.wrist.full(20, 20).any()


@pytest.mark.parametrize("ticks", [range(1, 30), [*range(100, 110), *range(1, 30)]])
def test_pictures_are_paired_by_their_time_in_any_order_and_only_once(ticks):
    rng, synchroniser, paired = np.random.default_rng(0), Synchroniser(), []
    for tick in ticks:
        for topic in rng.permutation(np.array(TOPICS)):
            message = topic.type()
            if topic is topics.ARM_STATE:
                message = convert.to_arm_state(arm_at((0.4, 0, 0.2), tick / 10))
            elif topic is not topics.CELL_INFO:
                message.header = convert.to_header(tick / 10)
            lost = topic is topics.SCENE_DEPTH and tick == 5
            if not lost and (seen := synchroniser.add(topic, message)):
                paired.append((convert.seconds(seen.header.stamp), seen.arm.stamp))
    expected = [(tick / 10, tick / 10) for tick in ticks if tick != 5]
    np.testing.assert_allclose(paired, expected)


def test_discovery_stays_local_although_jazzy_opens_it(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("ROS_DISTRO", "jazzy")
    assert ros_environment()["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("primitive_timout:=3.0", "nearest is primitive_timeout"),
        ("primitive_timeout:=-1", "greater"),
    ],
)
def test_a_wrong_parameter_is_refused(setting, words):
    command = [executable_path("switch_monitor"), "--ros-args", "-p", setting]
    with private_domain():
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 2
    assert words in done.stderr
