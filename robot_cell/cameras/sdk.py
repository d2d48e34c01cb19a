"""Loads pyrealsense2, and explains why it or a camera is missing. The SDK itself never says."""

import importlib
import sys
from pathlib import Path
from typing import Any

from leap_core.failures import FailureCode, TaskError

L515_RELEASE = "2.54.2.5684"
USB_DEVICES = Path("/sys/bus/usb/devices")
_L515_ID = ("8086", "0b64")
_FIRST_WITHOUT_L515 = (2, 55)


class CameraError(TaskError):
    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(FailureCode.HARDWARE_FAULT, f"{problem} {fix}")
        self.problem = problem
        self.fix = fix


def load_sdk() -> Any:
    try:
        return importlib.import_module("pyrealsense2")
    except ImportError as error:
        fix = "Run `sudo apt install libusb-1.0-0`." if "libusb" in str(error) else _install()
        raise CameraError(f"pyrealsense2 does not load: {error}.", fix) from error


def sdk_version() -> str:
    sdk = load_sdk()
    # The wheels wrap the extension in a package that hides its version; source builds do not.
    return str(getattr(sdk, "pyrealsense2", sdk).__version__)


def require_l515_support(version: str) -> None:
    if tuple(map(int, version.split(".")[:2])) >= _FIRST_WITHOUT_L515:
        raise CameraError(f"pyrealsense2 {version} ignores the L515, as if unplugged.", _install())


def find_camera(context: Any, serial: str) -> Any:
    """The SDK's device with this serial number. No stream starts."""
    number = load_sdk().camera_info.serial_number
    try:
        devices = {device.get_info(number): device for device in context.query_devices()}
    except RuntimeError as error:
        raise CameraError(f"The SDK cannot list the cameras: {error}.", _ACCESS) from error
    for found, device in devices.items():
        if serial and found.casefold() == serial.casefold():
            return device
    problem = f"No camera has the serial number {serial}." if serial else "`serial` is not set."
    if _count_l515s() > len(devices):
        require_l515_support(sdk_version())
        raise CameraError(f"{problem} USB shows an L515 that the SDK does not list.", _ACCESS)
    if not devices:
        raise CameraError(f"{problem} No RealSense is connected.", "Plug it into a USB 3 port.")
    raise CameraError(problem, f"Plug it in, or set `serial` to one of {', '.join(devices)}.")


def require_usb3(device: Any) -> None:
    descriptor = load_sdk().camera_info.usb_type_descriptor
    if device.supports(descriptor) and (kind := device.get_info(descriptor)).startswith("2"):
        raise CameraError(
            f"The camera is on USB {kind}, which limits an L515's depth to 320×240.",
            "Use a USB 3 port and cable, without a hub.",
        )


# The SDK skips an L515 whose motion sensors the kernel has not bound.
_ACCESS = (
    "Install librealsense's 99-realsense-libusb.rules, load the kernel modules hid_sensor_accel_3d "
    "and hid_sensor_gyro_3d, close other camera programs, and plug it in again."
)


def _install() -> str:
    if sys.version_info >= (3, 12):
        return "No wheel past Python 3.11 knows the L515: use 3.11, as docs/cameras.md shows."
    return f"Run `pip install pyrealsense2=={L515_RELEASE}`."


def _count_l515s() -> int:
    try:
        return sum(
            (path.read_text().strip(), path.with_name("idProduct").read_text().strip()) == _L515_ID
            for path in USB_DEVICES.glob("*/idVendor")
        )
    except OSError:  # unplugged while we looked
        return 0
