import json
import os
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from builders import arm_at
from foreign_sets import (
    PLAIN,
    TASK,
    pick_and_place,
    picture,
    plain_columns,
    write_lerobot,
    write_libero,
)
from rclpy.serialization import serialize_message

from leap_core.failures import InputError
from leap_core.geometry import Camera
from leap_core.primitives import Kind, Primitive
from leap_core.ros import convert, topics
from leap_core.values import STROKE
from leap_ros import msg
from leap_tools.bags.writer import BagWriter
from leap_training.readers import open_source
from leap_training.readers.conventions import Conventions
from leap_training.readers.demonstration import EpisodeError, reading

TIME, POSITION, TURNS, CLOSURE = pick_and_place()
FORMS = {
    "axis-angle": TURNS.as_rotvec(),
    "quat-xyzw": TURNS.as_quat(),
    "quat-wxyz": TURNS.as_quat()[:, [3, 0, 1, 2]],
    "rpy": TURNS.as_euler("xyz"),
    "euler-ZYX": TURNS.as_euler("xyz")[:, ::-1],
    "euler-zxz": TURNS.as_euler("zxz"),
}


def read(root, conventions=PLAIN, index=0, **changes):
    with reading():
        return open_source(root, conventions.model_copy(update=changes)).read(index)


@pytest.mark.parametrize("rotation", FORMS)
@pytest.mark.parametrize("ends", [(0, 1), (1, -1), (255, 0)])
def test_every_rotation_and_gripper_sense_gives_the_same_motion(tmp_path, rotation, ends):
    grip = ends[0] + CLOSURE * (ends[1] - ends[0])
    write_lerobot(tmp_path, [{"tcp": POSITION, "tcp.turn": FORMS[rotation], "grip": grip}])
    shown = read(
        tmp_path, pose="tcp, tcp.turn", rotation=rotation, gripper="grip", gripper_range=ends
    )
    motion = shown.motion
    assert (shown.instruction, shown.fps, shown.cell_id) == (TASK, 10, "panda")
    assert motion.tool[:, :3, :3] == pytest.approx(TURNS.as_matrix(), abs=1e-6)
    assert motion.waypoint[:-1, :3, 3] == pytest.approx(POSITION[1:])
    assert motion.opening == pytest.approx(STROKE * (1 - CLOSURE))
    assert TIME[motion.holding][[0, -1]] == pytest.approx([2.5, 8.6], abs=0.11)


def test_other_units_are_asked_for_and_then_read(tmp_path):
    state = np.column_stack([1000 * POSITION, np.degrees(FORMS["axis-angle"]), 100 * CLOSURE])
    write_lerobot(tmp_path, [{"state": state}])
    given = {}
    answers = {"length_unit": "mm", "angle_unit": "deg", "gripper_range": (0, 100)}
    for option, value in answers.items():
        with pytest.raises(EpisodeError, match="--" + option.replace("_", "-")):
            read(tmp_path, **given)
        given[option] = value
    tool = read(tmp_path, **given).motion.tool
    assert tool[:, :3, 3] == pytest.approx(POSITION)
    assert tool[:, :3, :3] == pytest.approx(TURNS.as_matrix(), abs=1e-6)


def test_a_trembling_command_is_one_grip_and_follows_its_frame(tmp_path):
    trigger = np.where((TIME >= 2) & (TIME < 8.6), 0.9, 0.0)
    trigger[50] = 0.42
    write_lerobot(tmp_path, [plain_columns() | {"trigger": trigger}])
    motion = read(tmp_path, gripper="", gripper_command="trigger", command_range=(0, 1)).motion
    assert np.flatnonzero(motion.next_closing).tolist() == list(range(20, 86))
    assert np.flatnonzero(motion.closing).tolist() == list(range(21, 87))


def test_what_cannot_be_known_is_asked_for_at_once_with_the_columns(tmp_path):
    write_lerobot(tmp_path, [plain_columns()], camera="video")
    with pytest.raises(InputError) as caught:
        open_source(tmp_path, Conventions())
    wanted = ("--pose", "--rotation", "quat-wxyz", "--gripper-range", "front, none", "state: 7")
    assert [word for word in wanted if word not in str(caught.value)] == []


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"pose": "stat"}, "no column stat"),
        ({"pose": "state"}, "7 numbers, and 6 are needed"),
        ({"gripper": "state[9]"}, "0 numbers"),
        ({"gripper_range": (1, 1)}, "--gripper-range"),
        ({"rotation": "euler"}, "--rotation"),
        ({"rotation": "euler-xxz"}, "--rotation"),
        ({"rotation": "euler-xYz"}, "--rotation"),
    ],
)
def test_a_wrong_convention_is_refused(tmp_path, change, words):
    write_lerobot(tmp_path, [plain_columns()])
    with pytest.raises(InputError, match=words):
        open_source(tmp_path, PLAIN.model_copy(update=change))


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
@pytest.mark.parametrize("camera", ["video", "image"])
def test_each_frame_gets_its_own_picture(tmp_path, version, camera):
    write_lerobot(tmp_path, [plain_columns()] * 3, version, camera=camera)
    shown, frames = read(tmp_path, index=2), [0, 1, 1, 47, 107]
    assert (shown.instruction, len(shown.motion)) == (TASK, 108)
    shades = np.array([rgb[24, [8, 40], 1] for rgb in shown.pictures(frames)], int)
    assert shades[:, 0] == pytest.approx(2 * np.array(frames), abs=1.5)
    assert shades[:, 1] == pytest.approx(80, abs=3)


def test_metadata_as_windows_saves_it_reads_the_same(tmp_path):
    write_lerobot(tmp_path, [plain_columns()])
    for path in (tmp_path / "meta").iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert read(tmp_path).instruction == TASK


def test_a_template_cannot_leave_the_data_set(tmp_path):
    info = write_lerobot(tmp_path, [plain_columns()]) / "meta/info.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | {"data_path": "../x.parquet"}))
    with pytest.raises(InputError, match="leaves the data set"):
        open_source(tmp_path, PLAIN)


def test_libero_needs_no_conventions_and_survives_a_broken_file(tmp_path):
    write_libero(tmp_path / "b_demo.hdf5", demos=11)
    (tmp_path / "a_demo.hdf5").write_bytes(b"half a download")
    with pytest.raises(EpisodeError, match=r"a_demo\.hdf5 cannot be read"):
        read(tmp_path, Conventions())
    shown = read(tmp_path, Conventions(), index=11)
    assert (shown.instruction, shown.fps, shown.name) == (TASK, 20, "b_demo.hdf5 data/demo_10")
    assert shown.motion.opening[[0, 100]] == pytest.approx([0.08, 0.032])
    assert shown.motion.holding[[0, 100, -1]].tolist() == [False, True, False]
    assert next(shown.pictures([3]))[[0, -1], 0, 0].tolist() == [110, 0]
    with pytest.raises(InputError, match="--pose is for LeRobot"):
        open_source(tmp_path, PLAIN)


@pytest.mark.skipif("LEAP_TEST_DATA" not in os.environ, reason="needs LEAP_TEST_DATA")
def test_outside_data_is_read_or_refused_with_its_reason():
    data = Path(os.environ["LEAP_TEST_DATA"])
    with pytest.raises(InputError, match="convert anything else to LeRobot"):
        open_source(data / "droid", Conventions())
    with pytest.raises(EpisodeError, match=r"no leap_ros bag: it has /joint_states \(3441"):
        read(data / "ur10_rosbag2", Conventions())
    conventions = Conventions(
        pose="observation.state.cartesian_position",
        rotation="rpy",
        gripper="observation.state.gripper_position",
        gripper_range=(0, 1),
        gripper_command="action.gripper_position",
        command_range=(0, 1),
    )
    shown = read(data / "lerobot_v3_droid", conventions)
    assert (len(shown.motion), shown.instruction, shown.scene) == (722, "", None)
    assert np.count_nonzero(np.diff(shown.motion.holding)) == 8


def test_a_bag_is_read_on_trajectory_time_with_its_plan(tmp_path):
    """The arm runs at half speed, and the recorder has missed the pictures of one tick."""
    path, pear = tmp_path / "runs/first/bag", Primitive(Kind.PUSH, "pear")
    bag, order = BagWriter(path), count()

    def write(topic, message):
        bag.write(topic, next(order), serialize_message(message))

    camera = Camera(48, 32, 40.0, 40.0, 24.0, 16.0, np.eye(4))
    write(topics.CELL_INFO, msg.CellInfo(cell_id="lab"))
    write(topics.TASK_STATE, msg.TaskState(instruction="nudge the pear"))
    write(topics.PLAN, msg.PrimitivePlan(primitives=[convert.to_primitive(pear)]))
    for step in range(-2, 13):
        header = convert.to_header(5 + step / 10)
        arm = arm_at((step / 100, 0, 0.1), max(step, 0) / 20)
        arm = replace(arm, stamp=5 + step / 10, task_id="task" * (step >= 0))
        write(topics.ARM_STATE, convert.to_arm_state(arm))
        for topic in (topics.SCENE_INFO, topics.WRIST_INFO):
            write(topic, convert.to_camera_info(camera, header))
        for topic in () if step in (5, 6, 7) else (topics.SCENE_COLOUR, topics.WRIST_COLOUR):
            write(topic, convert.to_image(picture(0, step), header))
        write(topics.SCENE_DEPTH, convert.to_image(np.ones((32, 48), np.float32), header))
    bag.close()
    shown = read(tmp_path / "runs", Conventions())
    assert (shown.instruction, shown.cell_id, shown.plan) == ("nudge the pear", "lab", (pear,))
    assert shown.motion.time == pytest.approx([0, 0.1, 0.2, 0.4, 0.5, 0.6])
    assert 100 * shown.motion.waypoint[:, 0, 3] == pytest.approx([2, 4, 6, 10, 12, 12])
    assert [rgb[24, 8, 0] for rgb in shown.pictures([1, 1, 3])] == [4, 4, 16]
    assert [scene.depth.mean() for _, scene, _ in shown.observations()] == [1] * 6
