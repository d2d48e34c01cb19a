import base64
import io
import json

import numpy as np
import pytest
from json_server import json_server
from PIL import Image
from tiny_qwen import save_tiny_qwen

from leap_core.chat import ServerChat
from leap_core.failures import TaskError
from leap_core.local_chat import LocalChat
from mask_tracker import qwen
from mask_tracker.segmenter import Box

PICTURE = np.zeros((480, 640, 3), np.uint8)


@pytest.fixture
def server():
    with json_server("/v1/chat/completions") as server:
        yield server


def boxes(server, reply, family="qwen3-vl", timeout=30):
    server.reply = json.dumps({"choices": [{"message": {"content": reply}}]})
    chat = ServerChat(f"{server.url}/v1/", "qwen", timeout)
    return qwen.find_boxes(chat, family, "cup", PICTURE)


@pytest.mark.parametrize(
    ("family", "numbers"),
    [("qwen2.5-vl", [154, 119, 308, 476]), ("qwen3-vl", [250, 250, 500, 1000])],
)
def test_each_familys_coordinates_give_the_same_pixels(server, family, numbers):
    reply = f'```json\n[{{"bbox_2d": {numbers}, "label": "cup"}}]\n```'
    assert boxes(server, reply, family) == [Box(160, 120, 320, 480)]
    sent = server.request["messages"][0]["content"][0]["image_url"]["url"].split(",")[1]
    assert Image.open(io.BytesIO(base64.b64decode(sent))).size == (616, 476)
    assert server.request["response_format"]["json_schema"]["schema"]["type"] == "array"


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("I see a lovely cup!", "no list of boxes"),
        (None, "no list of boxes"),
        ('[{"bbox_2d": [1, 2, 3]}]', "no list of boxes"),
        ("[" * 5000, "no list of boxes"),
        ('[{"bbox_2d": [500, 100, 400, 200]}]', "no box in qwen3-vl"),
        ('[{"bbox_2d": [900, 100, 1400, 200]}]', "no box in qwen3-vl"),
    ],
    ids=range(6),
)
def test_babble_is_refused(server, reply, words):
    with pytest.raises(TaskError, match=words):
        boxes(server, reply)


def test_a_failing_or_frozen_server_is_named(server):
    server.status = 500
    with pytest.raises(TaskError, match="answered 500"):
        boxes(server, "[]")
    server.awake.clear()
    with pytest.raises(TaskError, match="does not answer"):
        boxes(server, "[]", timeout=0.2)


@pytest.mark.parametrize("family", ["Qwen2_5_VL", "Qwen3VL"])
def test_the_real_classes_with_random_weights_keep_to_the_schema(tmp_path, family):
    save_tiny_qwen(tmp_path, family)
    schema = qwen._SCHEMA | {"minItems": 1, "maxItems": 2}
    reply = LocalChat(str(tmp_path), timeout=120).ask([PICTURE[:56, :56], "the cup"], schema)
    assert len(qwen._REPLY.validate_json(reply)[0].bbox_2d) == 4
