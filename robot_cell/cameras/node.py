"""The RealSense driver's node. Its name, scene_camera or wrist_camera, says which camera it is."""

import time

import cv2
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from leap_core.failures import InputError
from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from robot_cell.camera_publisher import CameraPublisher
from robot_cell.cameras.sdk import CameraError, load_sdk
from robot_cell.cameras.stream import CameraSettings, Stream

SCENE, WRIST = "scene_camera", "wrist_camera"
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
        self._statistics = self.publisher(topics.DIAGNOSTICS)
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
            "frames a second": len(ages) / _REPORT_PERIOD,
            "oldest when published, ms": round(1000 * max(ages, default=0)),
            "frames dropped": self._stream.dropped,
            "connections": self._connections,
        }
        exact = self._stream.stamped_at_capture
        status = DiagnosticStatus(
            level=DiagnosticStatus.OK if exact else DiagnosticStatus.WARN,
            name=f"{self.get_fully_qualified_name()[1:]}: stream",  # without the /: no heartbeat
            message="stamped at capture" if exact else "stamped on arrival: no global time",
            hardware_id=self._settings.serial,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        self._statistics.publish(
            DiagnosticArray(header=convert.to_header(self.now), status=[status])
        )


def main() -> None:
    run(CameraNode)
