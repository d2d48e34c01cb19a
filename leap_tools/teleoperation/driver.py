"""Drives the arm as the supervisor and the executor do: a heartbeat, and chunks for the guard."""

import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from rcl_interfaces.srv import GetParameters
from std_srvs.srv import SetBool

from leap_core.commands import console
from leap_core.failures import FailureCode, TaskError
from leap_core.ros import convert, topics
from leap_core.values import ArmState
from leap_ros.msg import TaskState
from leap_tools.client import Client
from leap_tools.teleoperation.intent import Button, Intent
from leap_tools.teleoperation.steering import Steering

_HOW_TO_RESET = "Press c to reset, which sweeps the fingers if the gripper is not yet active."
_PARAMETERS = "arm/get_parameters"
_TICK = 0.05  # s
_PATIENCE = 20.0  # s
_DISCOVERY_TIME = 3.0  # s


class Driver:
    """It commands nothing until `read` asks for motion or for the gripper."""

    def __init__(self, client: Client, read: Callable[[float], Intent]) -> None:
        self._client, self._read = client, read
        self._message = client.next_message(topics.ARM_STATE)
        self._ticked = time.monotonic()
        # Ticks, not seconds: while a fit keeps us from listening, the arm is not silent.
        self._silent_ticks = 0
        self._workspace = self._read_workspace()
        read(0.0)  # what was pressed while the cell started must not move it
        self._steering: Steering | None = None
        self._presses: deque[Button] = deque()
        self._stopped = False
        self.guided = False  # freedrive is on
        self._freedrive = client.node.create_client(SetBool, topics.FREEDRIVE)
        self._heartbeats = client.node.publisher(topics.TASK_STATE)
        self._chunks = client.node.publisher(topics.CHUNKS)
        client.node.subscribe(topics.ARM_STATE, self._on_arm)
        client.node.every(_TICK, self._tick)

    @property
    def arm(self) -> ArmState:
        return convert.from_arm_state(self._message)

    def presses(self) -> Iterator[Button]:
        """Serves the arm's own buttons, and yields the others until the operator quits."""
        actions = {
            Button.GRIPPER: self._toggle_gripper,
            Button.FREEDRIVE: lambda: self.guide(not self.guided),
            Button.RESET: self._reset,
        }
        while True:
            self._client.wait(lambda: self._presses, float("inf"), "the operator")
            button = self._presses.popleft()
            if button is Button.QUIT:
                return
            if button in actions:
                actions[button]()
            else:
                yield button

    def guide(self, on: bool) -> None:
        """Switch freedrive."""
        was_guided, self.guided = self.guided, True  # no input may take the arm meanwhile
        self.release()
        answer = SetBool.Response(message="This arm has no freedrive.")
        if self._freedrive.wait_for_service(_DISCOVERY_TIME):
            answer = self._ask(self._freedrive, SetBool.Request(data=on))
        self.guided = on if answer.success else was_guided
        console.print(answer.message, style="" if answer.success else "yellow")

    def release(self) -> None:
        """Brake, and wait until the arm stands still."""
        self._steering = None
        self._heartbeats.publish(TaskState())
        self._client.wait(
            lambda: not (self._message.task_id or self._message.moving),
            _PATIENCE,
            "the arm to stop",
        )

    def close(self) -> None:
        """Stop listening to the operator, brake, and leave freedrive."""
        self._read = lambda _: Intent()
        if self.guided:
            self.guide(False)
        self.release()

    def _on_arm(self, message: Any) -> None:
        self._message, self._silent_ticks = message, 0

    def _tick(self) -> None:
        now, arm = time.monotonic(), self.arm
        elapsed, self._ticked = now - self._ticked, now
        self._silent_ticks += 1
        if self._silent_ticks * _TICK > _PATIENCE:
            raise TaskError(FailureCode.NODE_LOST, "The arm went silent.")
        if self._client.node.count_publishers(self._heartbeats.topic_name) > 1:
            raise TaskError(
                FailureCode.BUSY, "A supervisor has started, and an arm has one master."
            )
        intent = self._read(now)
        self._presses += intent.presses
        if arm.stop:
            self._steering, self.guided = None, False
            if not self._stopped:
                console.print(f"{arm.stop} {_HOW_TO_RESET}", style="red")
        elif intent.motion.any() and not self.guided:
            self._take_arm().move(intent.motion, elapsed, arm)
        self._stopped = arm.stop is not None
        if self._steering is None:
            self._heartbeats.publish(TaskState())
        else:
            task_id = self._steering.task_id
            self._heartbeats.publish(TaskState(task_id=task_id, phase=TaskState.EXECUTING))
            self._chunks.publish(convert.to_chunk(self._steering.chunk(arm)))

    def _take_arm(self) -> Steering:
        # A new id each time, so that nothing sent before a stop is followed after it.
        task_id = f"teleoperation-{uuid.uuid4().hex[:8]}"
        self._steering = self._steering or Steering(task_id, self.arm, *self._workspace)
        return self._steering

    def _toggle_gripper(self) -> None:
        if not self.arm.stop:
            steering = self._take_arm()
            steering.gripper_closing = not steering.gripper_closing

    def _reset(self) -> None:
        if self._stopped:
            console.print(self._client.trigger(topics.RESET)[1])

    def _read_workspace(self) -> list[Any]:
        request = GetParameters.Request(names=["limits.workspace_min", "limits.workspace_max"])
        service = self._client.node.create_client(GetParameters, _PARAMETERS)
        values = self._ask(service, request).values
        return [value.double_array_value or value.integer_array_value for value in values]

    def _ask(self, service: Any, request: Any) -> Any:
        self._client.wait(service.service_is_ready, _PATIENCE, service.srv_name)
        answer = service.call_async(request)
        self._client.wait(answer.done, _PATIENCE, service.srv_name)
        return answer.result()
