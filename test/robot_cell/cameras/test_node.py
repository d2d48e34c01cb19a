"""The driver's executable, playing a recording through the real pyrealsense2."""

from collections import defaultdict

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from synthetic_realsense import FPS, SPOT, needs_sdk, record

from leap_core.ros import convert, topics
from leap_core.values import Frame
from leap_tools.client import Client
from leap_tools.graph import NodeSpec
from leap_tools.processes import Nodes, private_domain

pytestmark = needs_sdk
PATIENCE = 120.0


def test_it_publishes_standard_topics_and_comes_back_after_its_source_vanishes(tmp_path):
    aside = record(tmp_path / "aside", FPS)
    bag = aside.with_stem("camera")
    spec = NodeSpec("scene_camera", "realsense_camera", (), {"recording": str(bag), "timeout": 1.0})
    by_stamp, statuses = defaultdict(dict), {}

    def complete():
        return [parts for parts in by_stamp.values() if len(parts) == 3]

    def says(level, words):
        status = statuses.get(f"{namespace}/scene_camera")
        return status and status.level == level and words in status.message

    with (
        private_domain() as namespace,
        Nodes([spec], namespace, tmp_path) as nodes,
        Client(namespace, nodes.check) as client,
    ):
        for topic in (topics.SCENE_COLOUR, topics.SCENE_DEPTH, topics.SCENE_INFO):
            client.node.subscribe(
                topic, lambda m, t=topic: by_stamp[convert.seconds(m.header.stamp)].update({t: m})
            )
        client.node.subscribe(
            topics.DIAGNOSTICS, lambda m: statuses.update({s.name: s for s in m.status})
        )
        for _ in range(2):
            client.wait(lambda: says(DiagnosticStatus.ERROR, "not start"), PATIENCE, "the fault")
            by_stamp.clear()
            aside.rename(bag)
            client.wait(lambda: complete() and says(DiagnosticStatus.OK, ""), PATIENCE, "pictures")
            bag.rename(aside)

    parts = complete()[0]
    colour, info = parts[topics.SCENE_COLOUR], parts[topics.SCENE_INFO]
    assert (colour.encoding, colour.header.frame_id) == ("rgb8", topics.SCENE_FRAME)
    assert not any(info.d)
    rgb, depth = convert.from_colour(colour), convert.from_depth(parts[topics.SCENE_DEPTH])
    frame = Frame(0.0, convert.from_camera_info(info, np.eye(4)), rgb, depth)
    assert frame.points(rgb[..., 1] > 128).mean(axis=0) == pytest.approx(SPOT, abs=0.001)
    stream = statuses[f"{namespace}/scene_camera: stream"]
    assert "dropped_frames" in [value.key for value in stream.values]
