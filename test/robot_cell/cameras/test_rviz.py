"""The RViz config names topics and a frame that exist."""

import yaml

from leap_core.ros import topics
from leap_core.share import share_path


def test_it_shows_our_topics():
    manager = yaml.safe_load(share_path("config/cell.rviz").read_text())["Visualization Manager"]
    shown = {
        value["Value"] if key == "Topic" else value
        for display in manager["Displays"]
        for key, value in display.items()
        if key.endswith("Topic")
    }
    ours = topics.SCENE_COLOUR, topics.SCENE_DEPTH, topics.WRIST_COLOUR, topics.OVERLAY
    assert shown == {topic.name for topic in ours}
    assert manager["Global Options"]["Fixed Frame"] == topics.BASE_FRAME
