"""Our pictures and other drivers' are interchangeable. None of this needs pyrealsense2."""

import array
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from builders import arm_at
from sensor_msgs.msg import Image

from leap_core.geometry import Camera
from leap_core.ros import convert, topics
from leap_core.ros.frames import Synchroniser
from leap_ros.msg import CellInfo
from robot_cell.cameras import sdk

RGB = np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8)
DEPTH = np.linspace(0, 4.7, 48, dtype=np.float32).reshape(6, 8)


# In the system's Python, because cv_bridge is compiled against the system's NumPy and OpenCV.
SYSTEM_PYTHON = ["/usr/bin/python3", "-s", "-c"]
THROUGH_CV_BRIDGE = """
import array, json, sys, types
from cv_bridge import CvBridge
for fields, wanted in json.load(sys.stdin):
    message = types.SimpleNamespace(**fields)
    message.data = array.array("B", message.data)
    print(json.dumps(CvBridge().imgmsg_to_cv2(message, wanted).tolist()))
"""


def has_cv_bridge():
    probe = [*SYSTEM_PYTHON, "import cv_bridge.boost.cv_bridge_boost"]
    found = shutil.which(probe[0])
    return found and subprocess.run(probe, capture_output=True, check=False).returncode == 0


def test_cv_bridge_reads_our_pictures():
    if not has_cv_bridge():
        pytest.skip("cv_bridge is not installed for the system's Python")
    names, requests = ("height", "width", "encoding", "is_bigendian", "step"), []
    for pixels, wanted in ((RGB, "bgr8"), (DEPTH, "passthrough")):
        image = convert.to_image(pixels, convert.to_header(1.0))
        fields = {name: getattr(image, name) for name in names} | {"data": list(image.data)}
        requests.append((fields, wanted))
    answer = subprocess.check_output(
        [*SYSTEM_PYTHON, THROUGH_CV_BRIDGE], input=json.dumps(requests), text=True, timeout=120
    )
    colour, depth = map(json.loads, answer.splitlines())
    assert np.array_equal(colour, RGB[..., ::-1])
    assert np.array_equal(depth, DEPTH)


def foreign(pixels, encoding, time):
    return Image(
        header=convert.to_header(time, "their_frame"),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        step=pixels[0].nbytes,
        data=array.array("B", pixels.tobytes()),
    )


def test_another_drivers_encodings_and_offset_stamps_make_an_observation():
    info = convert.to_camera_info(Camera(8, 6, 9, 9, 3.5, 2.5, np.eye(4)), convert.to_header(0))
    origin = convert.to_poses(np.eye(4)[None])[0]
    messages = {
        topics.CELL_INFO: CellInfo(scene_camera=origin, wrist_camera=origin),
        topics.SCENE_INFO: info,
        topics.WRIST_INFO: info,
        topics.ARM_STATE: convert.to_arm_state(arm_at((0.4, 0, 0.3), 5.004)),
        topics.WRIST_COLOUR: foreign(np.dstack([RGB, RGB[..., 0]]), "rgba8", 4.98),
        topics.SCENE_DEPTH: foreign(np.rint(1000 * DEPTH).astype(np.uint16), "16UC1", 5.012),
        topics.SCENE_COLOUR: foreign(RGB[..., ::-1], "bgr8", 5.0),
    }
    synchroniser = Synchroniser()
    observation = [synchroniser.add(*pair) for pair in messages.items()][-1]
    assert np.array_equal(observation.scene.rgb, RGB)
    assert np.array_equal(observation.wrist.rgb, RGB)
    assert observation.scene.depth == pytest.approx(DEPTH)


def test_a_1080p_message_is_built_without_a_python_step_for_each_pixel():
    picture, header, calls = np.zeros((1080, 1920, 3), np.uint8), convert.to_header(0), []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        message = convert.to_image(picture, header)
    finally:
        sys.setprofile(None)
    assert len(message.data) == picture.size
    assert len(calls) < 1000


def test_a_missing_sdk_names_its_fix(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyrealsense2", None)
    with pytest.raises(sdk.CameraError, match=r"pyrealsense2==2\.54\.2|use 3\.11"):
        sdk.load_sdk()
