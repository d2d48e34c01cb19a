"""The RealSense driver's node. Its name, scene_camera or wrist_camera, says which camera it is."""

import time
from dataclasses import replace

import cv2

from leap_core.failures import InputError
from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from robot_cell.camera_publisher import CameraPublisher
from robot_cell.cameras.sdk import CameraError, load_sdk
from robot_cell.cameras.stream import CameraSettings, Stream
from robot_cell.diagnostics import publish_status

SCENE, WRIST = "scene_camera", "wrist_camera"
# RViz and depth_image_proc look for it beside the depth picture.
_DEPTH_INFO = replace(topics.SCENE_INFO, name="scene_camera/aligned_depth_to_color/camera_info")
_RETRY_PERIOD = 1.0  # s
_REPORT_PERIOD = 1.0  # s


class CameraNode(LeapNode):
    def __init__(self) -> None:
        super().__init__(SCENE)
        if self.get_name() not in (SCENE, WRIST):
            raise InputError(f"this node must be named {SCENE} or {WRIST}, not {self.get_name()}")
        cv2.setNumThreads(1)
        load_sdk()  # waiting will not install it
        self._settings = declare(self, CameraSettings)
        self._scene = self.get_name() == SCENE
        self._publisher = CameraPublisher(self, scene=self._scene)
        self._depth_info = self.publisher(_DEPTH_INFO) if self._scene else None
        self._statuses = self.publisher(topics.DIAGNOSTICS)
        self._stream: Stream | None = None
        self._retry_at = 0.0
        self._connections = 0
        self._ages: list[float] = []
        self.problem = "The camera is starting."
        self.every(1 / (3 * self._settings.fps), self._poll)
        self.every(_REPORT_PERIOD, self._report_stream)

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def _poll(self) -> None:
        try:
            if self._stream is None and time.monotonic() > self._retry_at:
                self._stream = Stream(self._settings, scene=self._scene)
                self._connections += 1
            if self._stream and (frame := self._stream.read()):
                self._publisher.publish(frame)
                if self._depth_info is not None:
                    header = convert.to_header(frame.stamp, topics.SCENE_FRAME)
                    self._depth_info.publish(convert.to_camera_info(frame.camera, header))
                self._ages.append(time.time() - frame.stamp)
                self.problem = ""
        except CameraError as error:
            if error.text != self.problem:
                self.get_logger().error(error.text)
            self.problem = error.text
            self.close()
            self._retry_at = time.monotonic() + _RETRY_PERIOD

    def _report_stream(self) -> None:
        ages, self._ages = self._ages, []
        if self._stream is None:
            return
        values = {
            "serial": self._settings.serial,
            "frame_rate": len(ages) / _REPORT_PERIOD,
            "age_max_ms": round(1000 * max(ages, default=0)),
            "dropped_frames": self._stream.dropped,
            "connections": self._connections,
        }
        warning = "" if self._stream.stamped_at_capture else "Frames are stamped on arrival."
        publish_status(self, self._statuses, "stream", warning, values)


def main() -> None:
    run(CameraNode)
