"""The simulated cell's node: the arm, both cameras and `/clock`."""

import time
from collections import deque
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field
from rosgraph_msgs.msg import Clock
from std_srvs.srv import SetBool

from leap_core.failures import FailureCode, TaskError
from leap_core.ros import convert, topics
from leap_core.ros.node import run
from leap_core.ros.parameters import declare
from leap_core.values import Chunk, Frame
from leap_ros.msg import ActionChunk
from robot_cell.arm_node import ArmNode
from robot_cell.camera_publisher import CameraPublisher
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.model import CELL_ID, SCENE_CAMERA, TIMESTEP, WRIST_CAMERA
from robot_cell.sim.services import SceneSettings, offer_scene_services
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

_FRAME_STEPS = 25  # physics steps between frames: 10 Hz
_FRAME_PERIOD = _FRAME_STEPS * TIMESTEP
_IDLE_PERIOD = 0.25  # s of wall time between frames while lockstep has nothing to wait for
_ANSWER_DEADLINE = 30.0  # s of wall time, after which lockstep goes on without the executor


class SimSettings(SceneSettings):
    clock: Literal["lockstep", "real_time"] = Field(
        "lockstep", description="lockstep waits for each frame's chunk, and repeats exactly"
    )


class SimCellNode(ArmNode):
    def __init__(self) -> None:
        super().__init__()
        settings = declare(self, SimSettings)
        self._lockstep = settings.clock == "lockstep"
        self._cell = SimulatedCell(World(find_task(settings.task), settings.seed), self.limits)
        self._warm_up()
        # Time starts from the wall clock, so that it never runs backwards over a restart.
        self._steps = self._frame_step = round(time.time()) * round(1 / TIMESTEP)
        self._published_at = time.monotonic()
        self._wall_offset = self._time - time.monotonic()
        self._in_flight: deque[tuple[int, Chunk]] = deque()
        self._braked = False  # by the last chunk
        self._pictures: tuple[Frame, Frame] | None = None  # until the physics moves on
        self._clock_topic = self.publisher(topics.CLOCK)
        self._cameras = CameraPublisher(self, scene=True), CameraPublisher(self, scene=False)
        self.publish_cell(CELL_ID, SCENE_CAMERA, WRIST_CAMERA)
        offer_scene_services(self, lambda: self._cell.world, self._load)
        self.offer(topics.DISTURBED, self._disturbed)
        self.create_service(SetBool, topics.SHIFT_CLOCK, self._shift_clock)
        self.every(0.02, self._pace_lockstep if self._lockstep else self._keep_up)

    @property
    def _time(self) -> float:
        return self._steps * TIMESTEP

    def allow(self, task_id: str) -> None:
        self._cell.controller.allow(task_id)
        self._braked = False
        if self._lockstep:
            self._next_frame()

    def take_chunk(self, message: ActionChunk) -> None:
        chunk = convert.from_chunk(message)
        if not self._lockstep:
            self._cell.controller.submit(chunk, self._time)
        elif self._cell.controller.task_id and abs(chunk.observed_at - self._time) < TIMESTEP:
            delay = np.nan_to_num(message.latency).clip(0, self.limits.hold_time)
            if chunk.task_id:
                self._braked = not len(chunk.waypoints)
                if self._braked:  # at once, like the supervisor's word that it races with
                    delay, self._in_flight = 0.0, deque()
            self._in_flight.append((self._steps + round(delay / TIMESTEP), chunk))
            self._next_frame()

    def stop(self, reason: TaskError) -> None:
        self._cell.controller.stop(reason)

    def reset(self) -> None:
        self._cell.controller.reset(self._cell.world.read())

    def _warm_up(self) -> None:
        self._cell.world.capture()
        self._cell.controller.warm_up()

    def _pace_lockstep(self) -> None:
        controller = self._cell.controller
        patience = _FRAME_PERIOD if controller.moving else _IDLE_PERIOD
        waiting = controller.task_id and not controller.latched
        if time.monotonic() - self._published_at > (_ANSWER_DEADLINE if waiting else patience):
            self._next_frame()

    def _next_frame(self) -> None:
        """Physics stands still while the arm waits, so planning time does not change a run."""
        controller = self._cell.controller
        running = (controller.task_id and not self._braked) or controller.moving
        for _ in range(_FRAME_STEPS):
            while self._in_flight and self._in_flight[0][0] <= self._steps:
                controller.submit(self._in_flight.popleft()[1], self._time)
            if running:
                self._advance(1)
            self._steps += 1
        self._publish(with_pictures=True)

    def _keep_up(self) -> None:
        behind = time.monotonic() + self._wall_offset - self._time
        steps = min(int(behind / TIMESTEP), _FRAME_STEPS)
        self._advance(steps)
        self._steps += steps
        self._publish(with_pictures=self._steps >= self._frame_step + _FRAME_STEPS)

    def _advance(self, steps: int) -> None:
        self._cell.advance(steps * TIMESTEP)
        self._pictures = None

    def _publish(self, *, with_pictures: bool) -> None:
        self._clock_topic.publish(Clock(clock=convert.to_stamp(self._time)))
        self.publish_state(self._cell.state(self._time))
        if with_pictures:
            self._pictures = self._pictures or self._cell.world.capture()
            for camera, frame in zip(self._cameras, self._pictures, strict=True):
                camera.publish(replace(frame, stamp=self._time))
            self._frame_step += (self._steps - self._frame_step) // _FRAME_STEPS * _FRAME_STEPS
            self._published_at = time.monotonic()

    def _shift_clock(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        """As when a time server sets a real cell's."""
        steps = round(3600 / TIMESTEP) * (1 if request.data else -1)
        self._steps, self._frame_step = self._steps + steps, self._frame_step + steps
        self._wall_offset += steps * TIMESTEP
        self._in_flight.clear()
        if self._lockstep:
            self._next_frame()
        return SetBool.Response(success=True)

    def _disturbed(self) -> str:
        if not self._cell.disturbance.happened:
            raise TaskError(FailureCode.NONE, "nothing has disturbed this scene")
        return self._cell.world.task.disturbance

    def _load(self, task: str, seed: int) -> float:
        if self._cell.controller.task_id:
            raise TaskError(FailureCode.BUSY, "A task is running.")
        self._cell = SimulatedCell(World(find_task(task), seed), self.limits)
        self._pictures = None
        self._steps += _FRAME_STEPS
        self._wall_offset += _FRAME_PERIOD
        self._publish(with_pictures=True)
        return self._time


def main() -> None:
    run(SimCellNode)
