"""The recorder's node: one bag for each task."""

import time
from functools import partial
from pathlib import Path

from pydantic import Field
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import WriterError

from leap_core.files import Strict
from leap_core.ros import topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_core.ros.topics import Topic
from leap_ros.msg import TaskState
from leap_tools.bags import RECORDED, BagWriter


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
        # Topics have no order among them, so these may come just before their task is announced.
        self._early: dict[Topic, bytes] = {}
        for topic in RECORDED if self._path else ():
            qos = self.reading_qos(topic)
            self.create_subscription(
                topic.type, topic.name, partial(self._take, topic), qos, raw=True
            )

    def _take(self, topic: Topic, data: bytes) -> None:
        if topic in (topics.CELL_INFO, topics.PLAN_REQUEST):
            self._early[topic] = data
        try:
            if topic is topics.TASK_STATE:
                self._follow(deserialize_message(data, TaskState))
            if self._writer:
                self._writer.write(topic, time.time_ns(), data)
        except (OSError, WriterError) as error:
            self._writer = None
            self.get_logger().error(f"Task {self._task_id} is not being recorded: {error}")

    def _follow(self, state: TaskState) -> None:
        if state.phase == TaskState.IDLE:
            self._early.pop(topics.PLAN_REQUEST, None)
            self.close()
        elif state.task_id != self._task_id:
            self.close()
            self._task_id = state.task_id
            self._writer = BagWriter(Path(self._path.replace("{task_id}", state.task_id)))
            for topic, data in self._early.items():
                self._writer.write(topic, time.time_ns(), data)

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close()


def main() -> None:
    run(RecorderNode)
