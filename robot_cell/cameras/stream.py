"""One RealSense camera, or a recording of one, as a source of frames."""

import time
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import Field

from leap_core.files import Strict
from leap_core.geometry import Camera, make_pose
from leap_core.values import Frame
from robot_cell.cameras.rectifier import Rectifier
from robot_cell.cameras.sdk import CameraError, find_camera, load_sdk, require_usb3

_DEPTH_SIZE = (640, 480)
_OLDEST_STAMP = 0.5  # s; the SDK's clock model is wrong if a new frame seems older


class CameraSettings(Strict):
    serial: str = Field("", description="The camera's serial number; `leap doctor` lists them")
    recording: str = Field("", description="A RealSense recording to play in place of a camera")
    width: int = Field(640, ge=16, le=1920, description="Of the colour picture, px")
    height: int = Field(480, ge=16, le=1080, description="Of the colour picture, px")
    fps: int = Field(30, ge=1, le=90, description="The camera's own frame rate")
    scene_rate: float = Field(10.0, ge=2, le=90, description="Scene frames published a second")
    timeout: float = Field(3.0, ge=1, le=30, description="Silence before reconnecting, s")


def find_modes(device: Any, settings: CameraSettings, *, scene: bool) -> list[tuple[Any, Any]]:
    """The sensor and stream profile for colour, then those for depth. No stream starts."""
    layouts = load_sdk().format
    modes = [_find_mode(device, layouts.rgb8, (settings.width, settings.height, settings.fps))]
    # Two L515s' lasers spoil each other's depth, and the wrist is too near to use its own.
    if scene:
        modes.append(_find_mode(device, layouts.z16, (*_DEPTH_SIZE, settings.fps)))
    return modes


def _find_mode(device: Any, layout: Any, wanted: tuple[int, int, int]) -> tuple[Any, Any]:
    offered = {}
    for sensor in device.query_sensors():
        for profile in sensor.get_stream_profiles():
            if profile.format() == layout:
                mode = profile.as_video_stream_profile()
                offered[mode.width(), mode.height(), mode.fps()] = sensor, mode
    if wanted not in offered:
        missing, *others = ("{}×{} at {} fps".format(*mode) for mode in (wanted, *sorted(offered)))
        problem = f"The camera has no {layout.name} stream of {missing}."
        raise CameraError(problem, f"It offers {', '.join(others) or 'none'}.")
    return offered[wanted]


class Stream:
    """Reads never block. After a `CameraError`, close it and open another."""

    def __init__(self, settings: CameraSettings, *, scene: bool, context: Any = None) -> None:
        self._sdk = sdk = load_sdk()
        self._settings = settings
        self._scene = scene
        self._stride = max(1, round(settings.fps / settings.scene_rate)) if scene else 1
        self._last_number: int | None = None
        self._playback_shift: float | None = None
        self.dropped = 0
        self.stamped_at_capture = True
        self._context = context or sdk.context()
        self._syncer = sdk.syncer()
        self._align = sdk.align(sdk.stream.color)
        self._sensors: list[Any] = []
        try:
            self._start(self._open_device())
        except RuntimeError as error:
            self.close()
            raise CameraError(
                f"{settings.recording or settings.serial} does not start: {error}.",
                "Check that it is there, and that no other program uses it.",
            ) from error
        self._heard = time.monotonic()

    def close(self) -> None:
        while self._sensors:
            sensor = self._sensors.pop()
            # Closing a recording's sensor can crash the SDK, and there is nothing to release.
            for step in (sensor.stop,) if self._settings.recording else (sensor.stop, sensor.close):
                with suppress(RuntimeError):  # an unplugged camera cannot be told to stop
                    step()

    def read(self) -> Frame | None:
        """The next frame to publish, if it has come."""
        try:
            frames = self._syncer.poll_for_frames()
            if frames and self._is_due(frames):
                self._heard = time.monotonic()
                return self._convert(frames)
        except RuntimeError as error:
            raise CameraError(f"The camera failed: {error}.", "Check its cable.") from error
        if time.monotonic() - self._heard > self._settings.timeout:
            silence = f"The camera sent nothing for {self._settings.timeout:g} s."
            raise CameraError(silence, "Check its cable.")
        return None

    def _open_device(self) -> Any:
        if self._settings.recording:
            return self._context.load_device(self._settings.recording)
        device = find_camera(self._context, self._settings.serial)
        require_usb3(device)
        # An L515 starts on its own clock, and may lower its frame rate in dim light.
        option = self._sdk.option
        wanted = {option.global_time_enabled: 1, option.auto_exposure_priority: 0}
        for sensor in device.query_sensors():
            for name in filter(sensor.supports, wanted):
                sensor.set_option(name, wanted[name])
        return device

    def _start(self, device: Any) -> None:
        """Sensor by sensor, because the SDK's pipeline blocks for seconds on a missing camera."""
        modes = find_modes(device, self._settings, scene=self._scene)
        colour = modes[0][1]
        lens, colour_in_depth = colour.get_intrinsics(), np.eye(4)
        if self._scene:
            sensor, depth = modes[1]
            self._unit = sensor.get_option(self._sdk.option.depth_units)
            offset = colour.get_extrinsics_to(depth)
            colour_in_depth = make_pose(offset.translation, np.reshape(offset.rotation, (3, 3)).T)
        camera = Camera(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy, np.eye(4))
        self._rectifier = Rectifier(camera, lens.coeffs, colour_in_depth)
        for sensor, mode in modes:
            sensor.open(mode)
            self._sensors.append(sensor)
        for sensor in self._sensors:
            sensor.start(self._syncer)

    def _is_due(self, frames: Any) -> bool:
        colour = frames.get_color_frame()
        if not colour or (self._scene and not frames.get_depth_frame()):
            return False
        number = colour.get_frame_number()
        if self._last_number is not None:
            if 0 <= number - self._last_number < self._stride:
                return False
            self.dropped += max(0, (number - self._last_number) // self._stride - 1)
        self._last_number = number
        return True

    def _convert(self, frames: Any) -> Frame:
        colour, depth = frames.get_color_frame(), None
        stamp = self._capture_time(colour)
        if self._scene:
            raw = np.asarray(self._align.process(frames).get_depth_frame().get_data())
            depth = self._rectifier.depth(raw, self._unit)
        rgb = self._rectifier.colour(np.asarray(colour.get_data()))
        return Frame(stamp, self._rectifier.camera, rgb, depth)

    def _capture_time(self, frame: Any) -> float:
        now, taken = time.time(), float(frame.get_timestamp()) / 1000
        if self._settings.recording:
            self._playback_shift = self._playback_shift or now - taken
            return taken + self._playback_shift
        synchronised = frame.get_frame_timestamp_domain() == self._sdk.timestamp_domain.global_time
        self.stamped_at_capture = synchronised and 0 <= now - taken < _OLDEST_STAMP
        return taken if self.stamped_at_capture else now
