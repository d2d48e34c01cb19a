"""A camera made with the SDK's own software device. It sees a wall, with a white spot on it."""

import itertools
import time
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from leap_core.values import DEPTH_UNIT
from robot_cell.cameras.sdk import L515_RELEASE, CameraError, load_sdk, sdk_version

WALL = 1.0  # m along the colour camera's axis
SPOT = np.array([0.42, -0.3, WALL])  # near a corner, where the lens distorts most
FPS = 30
DISTORTION = [0.15, -0.1, 0.001, 0.0, 0.1]
_FOCAL, _SIZE = 605.0, (640, 480)
_DEPTH_FOCAL = 460.0
_DEPTH_TO_COLOUR = Rotation.from_euler("x", 1.5, degrees=True), np.array([0.0, 0.014, -0.006])
_uids = itertools.count(1)


def _sdk_problem() -> str:
    try:
        load_sdk()
    except CameraError as error:
        return error.text
    return ""


needs_sdk = pytest.mark.skipif(bool(_sdk_problem()), reason=_sdk_problem())


class SyntheticCamera:
    def __init__(self, serial: str = "f0000001", usb: str = "3.2") -> None:
        self.sdk = rs = load_sdk()
        self.device = rs.software_device()
        self.device.register_info(rs.camera_info.serial_number, serial)
        self.device.register_info(rs.camera_info.usb_type_descriptor, usb)
        self.depth, self.colour = self.device.add_sensor("Depth"), self.device.add_sensor("RGB")
        self.depth.add_read_only_option(rs.option.depth_units, DEPTH_UNIT)
        switch = rs.option_range()
        switch.min, switch.max, switch.step, switch.default = 0, 1, 1, 0
        self.colour.add_option(rs.option.global_time_enabled, switch)
        depth = self._add(self.depth, rs.stream.depth, rs.format.z16, 2, _DEPTH_FOCAL, [0.0] * 5)
        colour = self._add(self.colour, rs.stream.color, rs.format.rgb8, 3, _FOCAL, DISTORTION)
        turn, shift = _DEPTH_TO_COLOUR
        extrinsics = rs.extrinsics()
        extrinsics.rotation, extrinsics.translation = turn.as_matrix().T.ravel(), shift
        depth.register_extrinsics_to(colour, extrinsics)
        self.device.create_matcher(rs.matchers.default)
        self._outputs = [
            (self.depth, depth, _wall()),
            (self.colour, colour, _spot(rs, colour.as_video_stream_profile().get_intrinsics())),
        ]

    def send(self, number: int, taken: float) -> None:
        """Like an L515, it keeps its own clock until it is told otherwise."""
        rs = self.sdk
        shared = self.colour.get_option(rs.option.global_time_enabled)
        domain = rs.timestamp_domain.global_time if shared else rs.timestamp_domain.hardware_clock
        for sensor, profile, pixels in self._outputs:
            frame = rs.software_video_frame()
            frame.bpp, frame.stride = pixels[0, 0].nbytes, pixels[0].nbytes
            frame.pixels, frame.profile = pixels, profile.as_video_stream_profile()
            frame.timestamp, frame.domain, frame.frame_number = 1000 * taken, domain, number
            sensor.on_video_frame(frame)

    def _add(self, sensor, kind, layout, bytes_per_pixel, focal, distortion):
        rs = self.sdk
        lens = rs.intrinsics()
        lens.width, lens.height = _SIZE
        lens.fx, lens.fy, lens.ppx, lens.ppy = focal, focal, 319.5, 239.5
        lens.model, lens.coeffs = rs.distortion.brown_conrady, distortion
        stream = rs.video_stream()
        stream.type, stream.fmt, stream.bpp, stream.uid = kind, layout, bytes_per_pixel, next(_uids)
        stream.width, stream.height, stream.fps, stream.intrinsics = *_SIZE, FPS, lens
        return sensor.add_video_stream(stream)


def _wall() -> np.ndarray:
    turn, shift = _DEPTH_TO_COLOUR
    rows, columns = np.indices(_SIZE[::-1])
    rays = np.stack([columns - 319.5, rows - 239.5, 0 * rows + _DEPTH_FOCAL], -1) / _DEPTH_FOCAL
    return np.rint((WALL - shift[2]) / (rays @ turn.as_matrix()[2]) / DEPTH_UNIT).astype(np.uint16)


def _spot(rs, lens) -> np.ndarray:
    rgb = np.full((*_SIZE[::-1], 3), (60, 0, 0), np.uint8)
    centre = np.rint(16 * np.array(rs.rs2_project_point_to_pixel(lens, SPOT))).astype(int)
    return cv2.circle(rgb, centre.tolist(), 16 * 6, (255, 255, 255), -1, shift=4)


def knows_the_l515() -> bool:
    return L515_RELEASE.startswith(sdk_version())


def plug_in(*cameras: SyntheticCamera):
    context = load_sdk().context()
    if not knows_the_l515():  # later releases list no software device
        devices = [camera.device for camera in cameras]
        return SimpleNamespace(query_devices=lambda: devices, load_device=context.load_device)
    for camera in cameras:
        camera.device.add_to(context)
    return context


def record(stem: Path, frames: int) -> Path:
    path = stem.with_suffix(".bag" if knows_the_l515() else ".db3")
    camera = SyntheticCamera()
    recorder = camera.sdk.recorder(str(path), camera.device)
    sensors = recorder.query_sensors()
    for sensor in sensors:
        sensor.open(sensor.get_stream_profiles())
        sensor.start(lambda _: None)
    for number in range(frames):
        camera.send(number, 100 + number / FPS)
        time.sleep(1 / FPS)  # playback keeps this pace
    for sensor in sensors:
        sensor.stop()
        sensor.close()
    return path
