"""The recorder's node: one bag for each task."""

import struct
import time
from functools import partial
from pathlib import Path

from pydantic import Field
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import WriterError
from sensor_msgs.msg import Image

from leap_core.attempts import task_of
from leap_core.files import Strict
from leap_core.ros import topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_core.ros.topics import Topic
from leap_ros.msg import TaskState
from leap_tools.bags import RECORDED, BagWriter

_MOVING_RATE, _WAITING_RATE = 10, 1  # pictures a second
_JITTER = 0.01  # s


class RecorderSettings(Strict):
    bag: str = Field(
        default="runs/{task_id}/bag",
        description="Where each task's bag goes; empty records nothing",
    )


class RecorderNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("recorder")
        self._path = declare(self, RecorderSettings).bag
        self._writer: BagWriter | None = None
        self._task_id = ""
        self._picture_rate = _WAITING_RATE
        self._slots: dict[Topic, int] = {}
        # Topics have no order among them, so these may come just before their task is announced.
        self._early: dict[Topic, bytes] = {}
        for topic in RECORDED if self._path else ():
            qos = self.reading_qos(topic)
            self.create_subscription(
                topic.type, topic.name, partial(self._take, topic), qos, raw=True
            )

    def _take(self, topic: Topic, data: bytes) -> None:
        if topic in (topics.CELL_INFO, topics.RULES_DIGEST, topics.PLAN_REQUEST):
            self._early[topic] = data
        try:
            if topic is topics.TASK_STATE:
                self._follow(deserialize_message(data, TaskState))
            if self._writer and self._is_due(topic, data):
                self._writer.write(topic, time.time_ns(), data)
        except (OSError, WriterError) as error:
            self._writer = None
            self.get_logger().error(f"Task {self._task_id} is not being recorded: {error}")

    def _is_due(self, topic: Topic, data: bytes) -> bool:
        """Pictures are lossless and large, so only the first of each period is kept."""
        if topic.type is not Image:
            return True
        seconds, nanoseconds = struct.unpack_from("<iI", data, 4)  # the stamp, after CDR's header
        slot = int((seconds + nanoseconds / 1e9 + _JITTER) * self._picture_rate)
        due, self._slots[topic] = slot != self._slots.get(topic), slot
        return due

    def _follow(self, state: TaskState) -> None:
        self._picture_rate = _MOVING_RATE if state.phase == TaskState.EXECUTING else _WAITING_RATE
        if state.phase == TaskState.IDLE:
            self._early.pop(topics.PLAN_REQUEST, None)
            self.close()
        elif task_of(state.task_id) != self._task_id:
            self.close()
            self._task_id = task_of(state.task_id)
            self._writer = BagWriter(Path(self._path.replace("{task_id}", self._task_id)))
            for topic, data in self._early.items():
                self._writer.write(topic, time.time_ns(), data)

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close()


def main() -> None:
    run(RecorderNode)
