"""The mock cell's node: runs the emulators, publishes their world's images, and switches faults."""

import time
from collections.abc import Callable
from contextlib import suppress

import mujoco
from pydantic import Field, ValidationError
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.parameter import Parameter

from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.files import describe
from leap_core.ros import topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from robot_cell.camera_publisher import CameraPublisher
from robot_cell.channel import Message
from robot_cell.diagnostics import publish_status
from robot_cell.mock.emulators import Emulators
from robot_cell.mock.faults import Faults
from robot_cell.sim.services import SceneSettings, offer_scene_services
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

_LETTING_GO = 3.0  # s for the driver to let go of the arm


class MockSettings(SceneSettings):
    robot_ip: str = Field(pattern=r"^127(\.\d{1,3}){3}$", description="Where the emulators listen")
    frame_rate: float = Field(10.0, ge=0, le=30, description="Hz; 0 publishes no images")


class MockCellNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("mock_cell")
        settings = declare(self, MockSettings)
        faults = self._declare_faults()
        # A copy of the emulators' world: rendering there would hold up the controller.
        self._world = World(find_task(settings.task), settings.seed)
        self._emulators = Emulators(settings.task, settings.seed, settings.robot_ip, faults)
        self._cameras = CameraPublisher(self, scene=True), CameraPublisher(self, scene=False)
        self._statuses = self.publisher(topics.DIAGNOSTICS)
        self.add_on_set_parameters_callback(self._switch)
        offer_scene_services(self, self._current_world, self._load)
        self.every(0.25, self._publish_facts)
        if settings.frame_rate:
            self.every(1 / settings.frame_rate, self._publish_frames)

    def close(self) -> None:
        with suppress(TaskError):  # the driver ends its program first, or ur_rtde would reconnect
            self._await_driver(lambda facts: facts["program"] == "STOPPED")
        self._emulators.close()

    def _declare_faults(self) -> Faults:
        values = {
            name: self.declare_parameter(
                name,
                field.default,
                ParameterDescriptor(description=field.description, dynamic_typing=True),
            ).value
            for name, field in Faults.model_fields.items()
        }
        try:
            return Faults(**values)
        except ValidationError as error:
            raise InputError(f"parameter {describe(error)}") from error

    def _switch(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self._emulators.switch(**{item.name: item.value for item in parameters})
        except ValidationError as error:
            return SetParametersResult(successful=False, reason=describe(error))
        return SetParametersResult(successful=True)

    def _catch_up(self) -> float:
        seen, data = self._emulators.look(), self._world.data
        data.qpos, data.qvel = seen["positions"], seen["speeds"]
        mujoco.mj_forward(self._world.model, data)
        return float(seen["stamp"])

    def _current_world(self) -> World:
        self._catch_up()
        return self._world

    def _publish_frames(self) -> None:
        frames = self._world.capture(self._catch_up())
        for camera, frame in zip(self._cameras, frames, strict=True):
            camera.publish(frame)

    def _publish_facts(self) -> None:
        publish_status(self, self._statuses, "devices", "", self._emulators.look()["facts"])

    def _await_driver(self, done: Callable[[Message], bool]) -> None:
        deadline = time.monotonic() + _LETTING_GO
        while not done(self._emulators.look()["facts"]) and time.monotonic() < deadline:
            time.sleep(0.05)

    def _load(self, task: str, seed: int) -> float:
        world = World(find_task(task), seed)
        self._await_driver(lambda facts: not facts["servoing"])
        if not self._emulators.load(task, seed):
            raise TaskError(FailureCode.BUSY, "A task is running.")
        self._world = world
        return time.time()


def main() -> None:
    run(MockCellNode)
