"""Bags as they come: cut short, damaged, from other recorders, and from other releases."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from builders import arm_at
from mcap.reader import make_reader
from rclpy.serialization import serialize_message
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from leap_core.failures import InputError
from leap_core.ros import convert, topics
from leap_core.share import share_path
from leap_ros import msg
from leap_tools.bags import recording, writer
from leap_tools.bags.account import account
from leap_tools.bags.contents import JPEGS, RECORDED, our_types, stored_name, type_name
from leap_tools.bags.reader import Bag
from leap_tools.bags.run import Run
from leap_tools.replay.nodes import chosen_nodes, replay_graph
from leap_tools.report import write_report

COUNT = 40


def task(instruction="nudge the pear", name="a"):
    rng = np.random.default_rng(0)
    yield topics.TASK_STATE, msg.TaskState(task_id=name, phase=1, instruction=instruction)
    for step in range(COUNT):
        yield topics.ARM_STATE, convert.to_arm_state(arm_at((0, 0, step / 100), 5 + step))
        picture = rng.integers(256, size=(32, 48, 3), dtype=np.uint8)
        yield topics.SCENE_COLOUR, convert.to_image(picture, convert.to_header(5 + step))
    yield topics.TASK_STATE, msg.TaskState(task_id=name, instruction=instruction)


def ours(path, messages):
    bag = writer.BagWriter(path)
    for number, (topic, message) in enumerate(messages, 1):
        bag.write(topic, number, serialize_message(message))
    bag.close()
    return path


def theirs(path, storage, mode=CompressionMode.NONE, name=stored_name):
    other = Writer(path, version=8, storage_plugin=storage)
    other.set_compression(mode, CompressionFormat.ZSTD)
    with other:
        links = {}
        for number, (topic, message) in enumerate(task(), 1):
            if topic not in links:
                links[topic] = other.add_connection(
                    name(topic), type_name(topic), typestore=our_types()
                )
            other.write(links[topic], number, serialize_message(message))
    return path


def heights(bag):
    return [round(100 * arm.tool.position.z) for _, arm in bag.messages(topics.ARM_STATE)]


def test_other_readers_open_our_bags_from_the_definitions_inside(tmp_path):
    path = ours(tmp_path / "bag", task())
    with AnyReader([path]) as reader:
        decoded = [reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()]
    assert (len(decoded), decoded[0].instruction) == (2 * COUNT + 2, "nudge the pear")
    with (path / "bag.mcap").open("rb") as file:
        assert len(list(make_reader(file, validate_crcs=True).iter_messages())) == len(decoded)
    with pytest.raises(FileExistsError):
        writer.BagWriter(path)


@pytest.mark.parametrize("storage", list(StoragePlugin))
@pytest.mark.parametrize("mode", ["NONE", "FILE", "MESSAGE"])
def test_another_recorders_bag_is_read_in_its_namespace(tmp_path, storage, mode):
    bag = Bag(theirs(tmp_path / "b", storage, CompressionMode[mode], lambda t: f"/lab/{t.name}"))
    assert (heights(bag), bag.flaws) == (list(range(COUNT)), [])


def test_a_topic_is_found_by_a_remap_and_a_wrong_remap_is_named(tmp_path):
    names = {topics.SCENE_COLOUR: "/camera/rgb"}
    path = theirs(tmp_path / "b", StoragePlugin.SQLITE3, name=lambda t: names.get(t, f"/{t.name}"))
    assert topics.SCENE_COLOUR not in Bag(path).sources
    bag = Bag(path, [f"camera/rgb:={topics.SCENE_COLOUR.name}"])
    assert len(list(bag.messages(topics.SCENE_COLOUR))) == COUNT
    with pytest.raises(InputError, match="/camera/rgb"):
        Bag(path, [f"/camera/rbg:={topics.SCENE_COLOUR.name}"])
    assert "not leap_ros/msg/ArmState" in Bag(path, ["camera/rgb:=arm/state"]).flaws[0]


@pytest.mark.parametrize("kind", ["mcap", "db3"])
def test_any_part_of_a_bag_gives_its_first_messages_and_says_so(tmp_path, kind):
    whole = tmp_path / "whole"
    ours(whole, task()) if kind == "mcap" else theirs(whole, StoragePlugin.SQLITE3)
    data, found = (whole / f"whole.{kind}").read_bytes(), []
    for size in sorted(np.random.default_rng(1).integers(1, len(data) - 5000, 25)):
        (tmp_path / f"cut.{kind}").write_bytes(data[:size])
        bag = Bag(tmp_path / f"cut.{kind}")
        read = heights(bag)
        assert read == list(range(len(read)))
        assert any("cut short" in note for note in account(Run(bag))["notes"])
        found.append(len(read))
    assert found == sorted(found)
    assert found[-1] > COUNT * 0.8


def test_damage_anywhere_never_gives_a_wrong_message(tmp_path):
    file = ours(tmp_path / "bag", task()) / "bag.mcap"
    data, rng = file.read_bytes(), np.random.default_rng(2)
    for place in rng.integers(len(data), size=40):
        file.write_bytes(data[:place] + rng.bytes(16) + data[place + 16 :])
        bag = Bag(file)
        read = heights(bag)
        assert read == sorted(set(read) & set(range(COUNT)))
        assert len(read) == COUNT or bag.flaws


def test_a_message_of_another_release_is_read_by_its_fields_names(tmp_path):
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register(
        get_types_from_msg("float64 gone\nstring object\nstring name", "leap_ros/msg/Primitive")
    )
    store.register(
        get_types_from_msg("Primitive[] primitives\nstring task_id", type_name(topics.PLAN))
    )
    old = store.types[type_name(topics.PLAN)](
        [store.types["leap_ros/msg/Primitive"](1.0, "pear", "push")], "a"
    )
    with Writer(tmp_path / "b", version=8, storage_plugin=StoragePlugin.MCAP) as other:
        link = other.add_connection("/task/plan", type_name(topics.PLAN), typestore=store)
        other.write(link, 1, store.serialize_cdr(old, link.msgtype))
    assert list(map(str, Run(Bag(tmp_path / "b")).attempts[0].plan)) == ["push(pear)"]


def test_a_chunk_finds_its_frame_by_the_arms_own_stamp(tmp_path):
    arm, chunk = convert.to_arm_state(arm_at((0, 0, 0), 7.004)), msg.ActionChunk(start=3.0)
    masks, chunk.header = msg.TrackedMasks(header=convert.to_header(7), arm=arm), arm.header
    run = Run(Bag(ours(tmp_path / "bag", [(topics.MASKS, masks), (topics.CHUNKS, chunk)])))
    assert [(m.stamp, run.answer(m, topics.CHUNKS).start) for m in run.moments] == [(7, 3)]


def test_a_later_format_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FORMAT_VERSION", 99)
    with pytest.raises(InputError, match="later leap_ros"):
        Bag(ours(tmp_path / "bag", task()))


def test_one_task_of_several_can_be_chosen(tmp_path):
    bag = Bag(ours(tmp_path / "bag", [*task("first", "a"), *task("second", "b")]))
    assert [Run(bag, name).state.instruction for name in ("", "a")] == ["second", "first"]
    with pytest.raises(InputError, match="it has a, b"):
        Run(bag, "c")


def test_a_nearly_full_disk_costs_the_pictures_alone_and_is_reported(tmp_path):
    taking = recording.Recording(tmp_path / "bag", reserve=1e9)
    for topic, message in task():
        taking.add(topic, serialize_message(message))
    taking.end()
    taking.thread.join()
    bag = Bag(tmp_path / "bag")
    assert (len(heights(bag)), topics.SCENE_COLOUR in bag.sources) == (COUNT, False)
    assert "nearly full" in taking.trouble


def test_a_bag_cannot_choose_a_server_for_a_replay(tmp_path):
    config = msg.NodeConfig(node="vla_executor", parameters='{"policy": "ws://127.0.0.1:9"}')
    run = Run(Bag(ours(tmp_path / "bag", [(topics.CONFIG, config), *task()])))
    with pytest.raises(InputError, match=r"--set vla_executor\.policy"):
        replay_graph(run, ["vla_executor"], tmp_path)
    (spec,) = replay_graph(run, ["vla_executor"], tmp_path, settings=["vla_executor.policy="])
    assert not any("ws://" in path.read_text() for path in spec.files)
    with pytest.raises(InputError, match="arm cannot be replayed"):
        chosen_nodes(run, "arm")


def test_text_stays_text_in_the_report(tmp_path):
    hostile = "</script><img src=x onerror=alert(1)>"
    stopped = convert.to_arm_state(arm_at((0, 0, 0), 9))
    stopped.stop = msg.Failure(code=msg.Failure.GUARD_STOP, text=hostile)
    path = ours(tmp_path / "bag", [(topics.ARM_STATE, stopped), *task(hostile)])
    write_report(path, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count("&lt;/script&gt;&lt;img") == 3
    assert (page.count("</script>"), "<img" in page) == (2, False)


def test_a_picture_without_colours_and_a_line_without_numbers_are_left_out(tmp_path):
    arm = convert.to_arm_state(arm_at((0, 0, 0), 9))
    arm.force.x = float("nan")
    picture = convert.to_image(np.zeros((4, 4, 3), np.uint8), arm.header)
    picture.encoding = "unknown"
    path = ours(tmp_path / "bag", [(topics.ARM_STATE, arm), (topics.SCENE_COLOUR, picture)])
    write_report(path, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert ["Gripper opening" in page, "Force, N" in page, "<video" in page] == [True, False, False]


@pytest.mark.skipif("LEAP_TEST_DATA" not in os.environ, reason="needs LEAP_TEST_DATA")
def test_another_stacks_bag_without_metadata_is_accounted_for(tmp_path):
    path = shutil.copytree(Path(os.environ["LEAP_TEST_DATA"], "ur10_rosbag2"), tmp_path / "ur10")
    told = account(run := Run(Bag(path)))
    assert [(t["type"], t["messages"]) for t in told["topics"]] == [
        ("sensor_msgs/msg/JointState", 3441)
    ]
    assert ["metadata.yaml" in told["notes"][0], "none of" in told["notes"][1]] == [True, True]
    write_report(path, tmp_path / "report.html")
    assert "elbow_joint" in (tmp_path / "report.html").read_text()
    with pytest.raises(InputError, match="3441 sensor_msgs/msg/JointState"):
        chosen_nodes(run, "")


def test_the_foxglove_layout_names_only_what_a_bag_holds():
    text = share_path("config/foxglove.json").read_text()
    layout, recorded = json.loads(text), {stored_name(topic): topic for topic in RECORDED}
    assert set(re.findall(r'"(\w+!\w+)"', json.dumps(layout["layout"]))) == set(
        layout["configById"]
    )
    assert all(stored_name(topic) in text for topic in JPEGS.values())
    for path in re.findall(r'"(/[^"]+)"', text):
        name, *fields = path.split(".")
        message = recorded[name].type()
        for field in fields:
            message = msg.TrackedMask() if field.startswith("masks[") else getattr(message, field)
