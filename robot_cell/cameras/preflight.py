"""Read-only checks of the cameras. No stream and no laser starts."""

from typing import Any

from robot_cell.cameras import sdk
from robot_cell.cameras.stream import CameraSettings, find_modes
from robot_cell.preflight import Check


def check_cameras(scene: CameraSettings, wrist: CameraSettings, context: Any = None) -> list[Check]:
    try:
        version = sdk.sdk_version()
    except sdk.CameraError as error:
        return [Check("camera SDK", False, error.problem, error.fix)]
    context = context or sdk.load_sdk().context()
    cameras = [
        _check_camera("scene camera", scene, context, scene=True),
        _check_camera("wrist camera", wrist, context, scene=False),
    ]
    if scene.serial and scene.serial.casefold() == wrist.serial.casefold():
        fix = "Give each camera's node its own `serial`."
        cameras[1] = Check("wrist camera", False, f"{wrist.serial} is the scene camera.", fix)
    try:
        if not all(camera.ok for camera in cameras):  # a later SDK serves other models well
            sdk.require_l515_support(version)
    except sdk.CameraError as error:
        return [Check("camera SDK", False, error.problem, error.fix), *cameras]
    return [Check("camera SDK", True, f"pyrealsense2 {version}."), *cameras]


def _check_camera(name: str, settings: CameraSettings, context: Any, *, scene: bool) -> Check:
    if settings.recording:
        return Check(name, False, f"It plays {settings.recording}.", "Remove `recording`.")
    try:
        device = sdk.find_camera(context, settings.serial)
        sdk.require_usb3(device)
        find_modes(device, settings, scene=scene)
    except sdk.CameraError as error:
        return Check(name, False, error.problem, error.fix)
    except RuntimeError as error:
        return Check(name, False, f"The SDK failed: {error}.", "Plug the camera in again.")
    return Check(name, True, f"{settings.serial} offers its streams, and is not on USB 2.")
