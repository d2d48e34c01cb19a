"""The driver against the real pyrealsense2, fed by the SDK's software device."""

import sys
import time
from contextlib import closing

import numpy as np
import pytest
from synthetic_realsense import (
    FPS,
    SPOT,
    WALL,
    SyntheticCamera,
    knows_the_l515,
    needs_sdk,
    plug_in,
    record,
)

from leap_core.values import DEPTH_UNIT
from robot_cell.cameras import sdk
from robot_cell.cameras.stream import CameraSettings, Stream

pytestmark = needs_sdk


def open_stream(*cameras, scene=True, **settings):
    settings = CameraSettings(**{"serial": "f0000001", "timeout": 30} | settings)
    return closing(Stream(settings, scene=scene, context=plug_in(*cameras)))


def first_frame(camera, stream):
    for number in range(10):
        camera.send(number, 100 + number / FPS)
        if frame := stream.read():
            return frame
    pytest.fail("no frame came")


def test_pixels_and_depth_unproject_to_where_things_are(tmp_path):
    with open_stream(recording=str(record(tmp_path / "camera", FPS // 2))) as stream:
        while not (frame := stream.read()):  # it raises if none comes
            time.sleep(0.01)
    depths = frame.depth[frame.depth > 0]
    assert len(depths) > 0.9 * frame.depth.size
    # Uncorrected, the SDK's alignment and the lens each put these over 10 mm out.
    assert np.abs(depths - WALL).max() < 0.001
    assert frame.points(frame.rgb[..., 1] > 128).mean(axis=0) == pytest.approx(SPOT, abs=0.001)
    assert frame.rgb[240, 320].tolist() == [60, 0, 0]
    assert np.array_equal(np.rint(depths / DEPTH_UNIT) * np.float32(DEPTH_UNIT), depths)


def test_the_serial_number_chooses_the_camera_and_only_the_scene_camera_emits():
    scene, wrist = SyntheticCamera("f0000001"), SyntheticCamera("f0000002")
    with open_stream(scene, wrist, serial="F0000002", scene=False) as stream:
        assert first_frame(wrist, stream).depth is None
        assert wrist.colour.get_active_streams()
        assert not wrist.depth.get_active_streams()
        assert not scene.colour.get_active_streams()
    assert not wrist.colour.get_active_streams()


def test_stamps_are_capture_times_unless_the_cameras_clock_is_wrong(monkeypatch):
    monkeypatch.setattr("robot_cell.cameras.stream.time.time", lambda: 1000.0)
    camera = SyntheticCamera()
    with open_stream(camera, scene=False) as stream:
        camera.send(499, 999.9)
        assert stream.read().stamp == pytest.approx(999.9)
        assert stream.stamped_at_capture
        camera.send(500, 12.0)
        assert stream.read().stamp == 1000.0
        assert not stream.stamped_at_capture


def test_lost_frames_are_counted():
    camera = SyntheticCamera()
    with open_stream(camera, scene=False) as stream:
        for number in (1, 2, 6, 7):
            camera.send(number, time.time())
            assert stream.read()
        assert stream.dropped == 3


@pytest.mark.parametrize(
    ("usb", "settings", "words"),
    [
        ("3.2", {"serial": "f9"}, "No camera has the serial number f9.*one of f0000001"),
        ("3.2", {"serial": ""}, "`serial` is not set.*f0000001"),
        ("2.1", {}, "USB 2.1.*USB 3"),
        ("3.2", {"width": 800}, "800×480 at 30 fps. It offers 640×480 at 30 fps"),
        ("3.2", {"recording": "/missing.bag"}, "missing.bag does not start"),
    ],
)
def test_a_camera_that_cannot_serve_says_why(usb, settings, words):
    camera = SyntheticCamera(usb=usb)
    with pytest.raises(sdk.CameraError, match=words):
        open_stream(camera, **settings)


@pytest.mark.parametrize(
    ("version", "words"),
    [
        ("2.55.1", "2.55.1 ignores the L515.*(2.54.2.5684|use 3.11)"),
        ("2.54.2", "USB shows an L515.*rules"),
    ],
)
def test_an_l515_that_the_sdk_hides_is_not_called_unplugged(tmp_path, monkeypatch, version, words):
    (tmp_path / "2-1").mkdir()
    (tmp_path / "2-1/idVendor").write_text("8086\n")
    (tmp_path / "2-1/idProduct").write_text("0b64\n")
    monkeypatch.setattr(sdk, "USB_DEVICES", tmp_path)
    monkeypatch.setattr(sdk, "sdk_version", lambda: version)
    nothing_listed = type("Context", (), {"query_devices": lambda _: []})()
    with pytest.raises(sdk.CameraError, match=words):
        sdk.find_camera(nothing_listed, "f0000001")


def test_the_installed_sdk_knows_the_l515_wherever_such_a_wheel_exists():
    assert knows_the_l515() == (sys.version_info < (3, 12))
