"""Stands in for the supervisor and the executor, to drive a mock arm without any model."""

import math
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray

from leap_core.arrays import Floats
from leap_core.ros import convert, topics
from leap_core.values import ArmState, Chunk
from leap_ros.msg import TaskState
from leap_tools.client import Client

PERIOD = 0.1  # s, of chunks and of their waypoints
_PATIENCE = 60.0  # s
_START_TIMEOUT = 300.0  # s; the first start compiles the kinematics and the renderer


class Pilot:
    """It speaks only while its client waits. `details` holds /diagnostics' values, by part."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.details: dict[str, dict[str, str]] = defaultdict(dict)
        self.task_id = ""
        self.beating = False
        self.path: Callable[[Floats], Floats] | None = None  # poses at trajectory times
        self.closing = False
        self._state: Any = None
        node = client.node
        self._tasks, self._chunks = node.publisher(topics.TASK_STATE), node.publisher(topics.CHUNKS)
        node.subscribe(topics.ARM_STATE, lambda message: setattr(self, "_state", message))
        node.subscribe(topics.DIAGNOSTICS, self._on_diagnostics)
        node.every(PERIOD, self._speak)

    @property
    def arm(self) -> ArmState:
        return convert.from_arm_state(self._state)

    def until(self, condition: Callable[[ArmState], object], what: str) -> ArmState:
        self.client.wait(lambda: self._state and condition(self.arm), _PATIENCE, what)
        return self.arm

    def fresh(self, delay: float = 0.0) -> ArmState:
        """A state that was measured at least `delay` seconds from now."""
        then = time.time() + delay
        self.client.wait(
            lambda: self._state and convert.seconds(self._state.header.stamp) > then,
            _START_TIMEOUT,
            "the arm's state",
        )
        return self.arm

    def begin(self) -> None:
        self.task_id, self.beating = uuid.uuid4().hex, True
        self.until(lambda arm: arm.task_id == self.task_id or arm.stop, "the arm to take the task")

    def end(self) -> None:
        self.task_id, self.path = "", None
        self._tasks.publish(TaskState())
        self.until(lambda arm: not (arm.task_id or arm.moving), "the arm to stand still")
        self.beating = False

    def sweep(self, speed: float, stroke: float = 0.2) -> None:
        """Move the tool to and fro along y, first towards the table's middle."""
        start = self.arm
        stride = np.zeros((4, 4))
        stride[1, 3] = -math.copysign(stroke, start.reference[1, 3])

        def path(times: Floats) -> Floats:
            strokes = speed / stroke * (times - start.trajectory_time)
            return np.asarray(start.reference + stride * (1 - abs(strokes % 2 - 1))[:, None, None])

        self.path = path

    def send(self, waypoints: Floats | None = None, count: int = 12) -> Chunk:
        """Send these waypoints, or else the next `count` of the path."""
        arm = self.arm
        start = arm.trajectory_time + PERIOD
        if waypoints is None:
            assert self.path is not None
            waypoints = self.path(start + PERIOD * np.arange(count, dtype=float))
        closing = np.full(len(waypoints), self.closing)
        chunk = Chunk(self.task_id, 0, arm.stamp, start, PERIOD, waypoints, closing)
        self._chunks.publish(convert.to_chunk(chunk))
        return chunk

    def _speak(self) -> None:
        if self.beating:
            phase = TaskState.EXECUTING if self.task_id else TaskState.IDLE
            self._tasks.publish(TaskState(task_id=self.task_id, phase=phase))
        if self.path is not None:
            self.send()

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            values = {item.key: item.value for item in status.values}
            part = status.name.rpartition("/")[2].rpartition(": ")[2]
            self.details[part] = values | {"message": status.message}
