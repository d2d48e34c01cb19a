"""The LIBERO cell's node: the arm, both cameras and `/clock`, always in lockstep."""

import os
import time
from collections import deque

import numpy as np
from pydantic import Field
from rosgraph_msgs.msg import Clock

from leap_core.failures import FailureCode, TaskError
from leap_core.files import Strict
from leap_core.ros import convert, topics
from leap_core.ros.node import run
from leap_core.ros.parameters import declare, refuse_unknown
from leap_core.values import Chunk
from leap_ros.msg import ActionChunk, PrimitivePlan
from robot_cell.arm_node import ArmNode
from robot_cell.camera_publisher import CameraPublisher
from robot_cell.libero.episode import CELL_ID, PERIOD, Episode, EpisodeSettings
from robot_cell.libero.link import PYTHON_VARIABLE, Link
from robot_cell.scene_service import offer_scenes

_FRAME_STEPS = 2  # 10 Hz
_IDLE_PERIOD = 0.25  # s of wall time between frames while there is nothing to wait for
_ANSWER_DEADLINE = 30.0  # s of wall time, after which a frame is sent again


class LiberoSettings(Strict):
    python: str = Field("", description=f"LIBERO's interpreter; empty reads {PYTHON_VARIABLE}")
    task: str = Field("libero-goal:0", description="Whose scene to lay out")
    seed: int = Field(0, ge=0, description="Which of the task's layouts")


class LiberoCellNode(ArmNode):
    def __init__(self) -> None:
        super().__init__()
        settings, self._settings = declare(self, LiberoSettings), declare(self, EpisodeSettings)
        refuse_unknown(self)  # before the slow start
        self._link = Link(settings.python or os.environ.get(PYTHON_VARIABLE, ""))
        self._time = float(round(time.time()))
        self._in_flight: deque[tuple[int, Chunk]] = deque()
        self._clock_topic = self.publisher(topics.CLOCK)
        self._cameras = CameraPublisher(self, scene=True), CameraPublisher(self, scene=False)
        self._lay_out(settings.task, settings.seed)
        self.subscribe(topics.PLAN, self._on_plan)
        self.offer(topics.JUDGE, self._judge)
        offer_scenes(self, self._load)
        self.every(0.02, self._pace)

    def allow(self, task_id: str) -> None:
        self._episode.allow(task_id)
        self._in_flight.clear()
        self._publish()

    def take_chunk(self, message: ActionChunk) -> None:
        episode, chunk = self._episode, convert.from_chunk(message)
        if not episode.task_id or episode.latched or abs(chunk.observed_at - self._time) > 1e-3:
            return
        if chunk.task_id and not len(chunk.waypoints):
            self._in_flight.clear()
            episode.submit(chunk)
        elif chunk.task_id:
            delay = np.nan_to_num(message.latency).clip(0, self.limits.hold_time)
            self._in_flight.append((episode.steps + round(delay / PERIOD), chunk))
        self._run()
        self._publish()

    def stop(self, reason: TaskError) -> None:
        self._episode.stop(reason)

    def reset(self) -> None:
        if self._episode.task_id and not self._episode.latched:
            raise TaskError(FailureCode.BUSY, "A task is running.")
        self._episode.latched = None
        self._episode.allow("")

    def close(self) -> None:
        self._link.close()

    def _run(self) -> None:
        """A frame comes early when the actions run out, so that waiting costs no step."""
        episode = self._episode
        for _ in range(_FRAME_STEPS):
            while self._in_flight and self._in_flight[0][0] <= episode.steps:
                episode.submit(self._in_flight.popleft()[1])
            if episode.latched or not (episode.moving or self._in_flight):
                break
            episode.step()
        if not self._in_flight:
            episode.settle()

    def _pace(self) -> None:
        waiting = self._episode.task_id and not self._episode.latched
        if time.monotonic() - self._published_at > (_ANSWER_DEADLINE if waiting else _IDLE_PERIOD):
            self._publish()

    def _publish(self) -> None:
        self._time += _FRAME_STEPS * PERIOD
        frames = self._episode.frames(self._time)
        self._clock_topic.publish(Clock(clock=convert.to_stamp(self._time)))
        self.publish_state(self._episode.state(self._time))
        for camera, frame in zip(self._cameras, frames, strict=True):
            camera.publish(frame)
        self._published_at = time.monotonic()

    def _on_plan(self, plan: PrimitivePlan) -> None:
        self._episode.plan = [convert.from_primitive(each).kind for each in plan.primitives]

    def _judge(self) -> str:
        if not self._episode.succeeded():
            raise TaskError(
                FailureCode.NONE, f"LIBERO's goal is unmet at step {self._episode.steps}"
            )
        return "LIBERO's goal was met"

    def _load(self, scene: str, seed: int) -> float:
        if self._episode.task_id:
            raise TaskError(FailureCode.BUSY, "A task is running.")
        if self._episode.steps or self._episode.latched or (scene, seed) != self._layout:
            self._lay_out(scene, seed)
        return self._time

    def _lay_out(self, scene: str, seed: int) -> None:
        self._episode: Episode = Episode(self._link, scene, seed, self._settings)
        self._layout = scene, seed
        self.publish_cell(CELL_ID, self._episode.scene_camera, self._episode.wrist_camera)
        self._publish()


def main() -> None:
    run(LiberoCellNode)
