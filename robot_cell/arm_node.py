"""The ROS face of an arm, the same for the simulator and the hardware."""

import time
from abc import ABC, abstractmethod

import numpy as np
from pydantic import Field
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

from leap_core.arrays import Pose
from leap_core.failures import FailureCode, TaskError
from leap_core.files import Strict
from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode
from leap_core.ros.parameters import declare
from leap_core.stop_line import StopLine
from leap_core.values import ArmState
from leap_ros.msg import ActionChunk, CellInfo, TaskState
from robot_cell.kinematics import JOINT_NAMES
from robot_cell.limits import Limits


class ArmSettings(Strict):
    supervisor_timeout: float = Field(
        1.0, gt=0, le=60, description="Silence of the supervisor that latches a stop, s"
    )


class ArmNode(LeapNode, ABC):
    def __init__(self, limits: type[Limits] = Limits) -> None:
        super().__init__("arm")
        self._stop_line = StopLine(self.get_namespace())
        self.limits = declare(self, limits, "limits.")
        self.supervisor_timeout = declare(self, ArmSettings).supervisor_timeout
        self._allowed = self._abandoned = ""
        self._supervisor_heard = 0.0
        self._states = self.publisher(topics.ARM_STATE)
        self._joint_states = self.publisher(topics.JOINT_STATES)
        self._transforms = self.publisher(topics.TF)
        self._cell_info = self.publisher(topics.CELL_INFO)
        self._static_transforms = self.publisher(topics.TF_STATIC)
        self.subscribe(topics.TASK_STATE, self._on_task)
        self.subscribe(topics.CHUNKS, self.take_chunk)
        self.offer(topics.STOP, self._on_stop)
        self.offer(topics.RESET, self._on_reset)
        self.every(0.1, self._watch_supervisor)
        self.every(0.05, self._watch_stop_line)

    @abstractmethod
    def allow(self, task_id: str) -> None:
        """Follow this task's chunks from now on; "" brakes."""

    @abstractmethod
    def take_chunk(self, message: ActionChunk) -> None: ...

    @abstractmethod
    def stop(self, reason: TaskError) -> None:
        """Brake and latch."""

    @abstractmethod
    def reset(self) -> None:
        """Clear the latch, or raise a `TaskError` that says why not."""

    def publish_cell(self, cell_id: str, scene_camera: Pose, wrist_camera: Pose) -> None:
        scene, wrist = convert.to_poses(np.stack([scene_camera, wrist_camera]))
        self._cell_info.publish(CellInfo(cell_id=cell_id, scene_camera=scene, wrist_camera=wrist))
        transforms = [
            convert.to_transform(scene_camera, self.now, topics.BASE_FRAME, topics.SCENE_FRAME),
            convert.to_transform(wrist_camera, self.now, topics.TOOL_FRAME, topics.WRIST_FRAME),
        ]
        self._static_transforms.publish(TFMessage(transforms=transforms))

    def publish_state(self, state: ArmState) -> None:
        message = convert.to_arm_state(state)
        self._states.publish(message)
        if self._joint_states.get_subscription_count():
            self._joint_states.publish(
                JointState(header=message.header, name=JOINT_NAMES, position=state.joints.tolist())
            )
        if self._transforms.get_subscription_count():
            tool = convert.to_transform(
                state.tool, state.stamp, topics.BASE_FRAME, topics.TOOL_FRAME
            )
            self._transforms.publish(TFMessage(transforms=[tool]))

    def _on_task(self, state: TaskState) -> None:
        self._supervisor_heard = time.monotonic()
        running = state.phase == TaskState.EXECUTING and state.task_id != self._abandoned
        task_id = state.task_id if running else ""
        # Only a change counts, so that a reset can never resume the task that was stopped.
        if task_id != self._allowed:
            self._allowed = task_id
            self.allow(task_id)

    def _watch_stop_line(self) -> None:
        if self._stop_line.was_pulled():
            self._on_stop()

    def _watch_supervisor(self) -> None:
        if self._allowed and time.monotonic() - self._supervisor_heard > self.supervisor_timeout:
            self.stop(TaskError(FailureCode.NODE_LOST, "The supervisor went silent."))
            self._abandoned = self._allowed  # in case the supervisor wakes after a reset
            self._on_task(TaskState())

    def _on_stop(self) -> str:
        self.stop(TaskError(FailureCode.STOPPED, "The operator stopped the arm."))
        return "Stopped. `leap reset` allows motion again."

    def _on_reset(self) -> str:
        self.reset()
        return "Reset."
