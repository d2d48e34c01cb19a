"""`leap doctor`: each fault is named, with its fix."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from synthetic_realsense import SyntheticCamera, needs_sdk, plug_in

from leap_core.calibration import Calibration, save_calibration
from leap_core.failures import InputError
from leap_core.geometry import Camera
from leap_core.values import Frame
from leap_tools.cell_options import CellOptions
from leap_tools.client import Client
from leap_tools.doctor.cell import _check_calibration, check_camera_topics
from leap_tools.doctor.command import examine
from leap_tools.processes import private_domain
from robot_cell.camera_publisher import CameraPublisher
from robot_cell.cameras import sdk
from robot_cell.cameras.preflight import check_cameras
from robot_cell.cameras.stream import CameraSettings
from robot_cell.mock.emulators import free_address
from robot_cell.sim.model import SCENE_CAMERA, WRIST_CAMERA


def parameter_file(path, **nodes):
    content = {f"/**/{name}": {"ros__parameters": values} for name, values in nodes.items()}
    path.write_text(yaml.safe_dump(content))
    return path


def failures(result):
    assert all(check["fix"] for check in result["checks"] if not check["ok"])
    return {check["name"]: check["detail"] for check in result["checks"] if not check["ok"]}


def test_the_mock_cell_passes():
    result, text = examine(CellOptions("mock"), "cpu")
    # The models are on a machine only after their first use.
    assert failures(result).keys() <= {"model"}, text
    names = {check["name"] for check in result["checks"]}
    assert names >= {"remote control", "registers", "gripper", "calibration", "policy", "rules"}


def test_a_lab_with_everything_wrong_hears_of_it_all_at_once(tmp_path):
    save_calibration(tmp_path / "cell.yaml", Calibration.of("lab", np.eye(4), np.eye(4)))
    (tmp_path / "rules.py").write_text("def grasp(:")
    (tmp_path / "model.safetensors").write_bytes(b"cut")
    params = parameter_file(
        tmp_path / "lab.yaml",
        arm={"calibration": str(tmp_path / "cell.yaml")},
        scene_camera={"serial": "f0"},
        switch_monitor={"rules": str(tmp_path / "rules.py")},
        mask_tracker={"gallery": str(tmp_path / "none"), "segmenter": "nobody/never-fetched"},
        primitive_planner={"adapter": str(tmp_path)},
    )
    result, text = examine(CellOptions("ur5e", free_address(), params=params), "cpu")
    found = failures(result)
    assert not result["success"]
    assert found.keys() >= {"controller", "gripper", "gallery", "model", "adapter", "rules"}
    assert found.keys() & {"camera SDK", "scene camera"}
    assert 'this is "lab"' in found["policy"]
    assert "calibration" not in found
    assert "nobody/never-fetched is not on this machine" in text


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("arm: [", "lab.yaml, line"),
        ("mask_tracker: {ros__parameters: {galery: x}}", "mask_tracker: .* nearest is gallery"),
        ("/**/arm: {ros__parameters: {limits: {tool_speed: 9}}}", "limits.tool_speed"),
    ],
)
def test_a_bad_parameter_file_is_bad_input(tmp_path, content, words):
    (tmp_path / "lab.yaml").write_text(content)
    with pytest.raises(InputError, match=words):
        examine(CellOptions("mock", params=tmp_path / "lab.yaml"), "cpu")


def test_no_robot_address_is_assumed():
    with pytest.raises(InputError, match="none is ever assumed"):
        examine(CellOptions("ur5e"), "cpu")


def test_libero_is_no_cell_to_examine():
    with pytest.raises(InputError, match="sim, mock, ur5e"):
        CellOptions("libero")


def test_a_rehearsals_calibration_does_not_pass_on_a_real_cell(tmp_path):
    save_calibration(path := tmp_path / "c.yaml", Calibration.of("lab", SCENE_CAMERA, WRIST_CAMERA))
    checks = [_check_calibration(str(path), real=real)[0] for real in (False, True)]
    assert [check.ok for check in checks] == [True, False]


@needs_sdk
def test_cameras_are_checked_without_being_started(monkeypatch):
    cameras = [SyntheticCamera("f1"), SyntheticCamera("f2"), SyntheticCamera("f3", usb="2.1")]
    context = plug_in(*cameras)

    def problems(*serials):
        checks = check_cameras(*(CameraSettings(serial=serial) for serial in serials), context)
        return " ".join(f"{check.name}: {check.detail}" for check in checks if not check.ok)

    assert problems("f1", "f2") == ""
    assert "wrist camera: The camera is on USB 2.1" in problems("f1", "f3")
    assert "is the scene camera" in problems("f1", "F1")
    assert not cameras[0].depth.get_active_streams()
    monkeypatch.setattr(sdk, "sdk_version", lambda: "2.56.5")
    assert "2.56.5 ignores the L515" in problems("f1", "f9")


def test_another_drivers_topics_are_checked():
    camera = Camera(8, 6, 9, 9, 3.5, 2.5, np.eye(4))
    frame = Frame(1.0, camera, np.zeros((6, 8, 3), np.uint8), np.ones((6, 8), np.float32))
    with private_domain() as namespace, Client(namespace) as client:
        assert "wrist_camera/color/image_raw" in check_camera_topics(client, 0.1).detail
        drivers = [CameraPublisher(client.node, scene=scene) for scene in (True, False)]
        client.node.every(0.05, lambda: [driver.publish(frame) for driver in drivers])
        assert check_camera_topics(client, 120).ok
        frame = replace(frame, depth=frame.depth[:3])
        assert "differ in size" in check_camera_topics(client, 120).detail
