"""Talks to a running graph. Every wait has a deadline."""

import itertools
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from leap_core.commands import console
from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Primitive
from leap_core.ros import convert, topics
from leap_core.ros.environment import ros_environment
from leap_core.ros.node import LeapNode
from leap_core.ros.topics import Topic
from leap_ros.action import ExecuteTask
from leap_ros.srv import LoadScene

STARTUP_TIMEOUT = 1800.0  # s; the first start downloads the models
_PROGRESS_PERIOD = 15.0  # s
_CALL_TIMEOUT = 15.0  # s
_CLOSING = 60.0  # s for the recorder to finish a bag
_NUMBERS = itertools.count()  # one process may have several clients


@dataclass(frozen=True)
class Outcome:
    """What the loop believes happened."""

    failure: TaskError | None
    blueprint: list[str] = field(default_factory=list)
    primitives: list[Primitive] = field(default_factory=list)
    primitives_done: int = 0
    retries: list[str] = field(default_factory=list)  # why each earlier attempt ended

    def summary(self) -> dict[str, Any]:
        return {
            "success": self.failure is None,
            "failure": self.failure and self.failure.code.name,
            "reason": self.failure and self.failure.text,
            "blueprint": self.blueprint,
            "primitives": [primitive.kind.value for primitive in self.primitives],
            "primitives_done": self.primitives_done,
            "retries": self.retries,
        }


class Client:
    """`watch` is called while waiting, and raises if there is no point in going on."""

    def __init__(self, namespace: str = "", watch: Callable[[], None] = lambda: None) -> None:
        os.environ.update(ros_environment())
        self._context = Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = LeapNode(
            f"leap_{os.getpid()}_{next(_NUMBERS)}", namespace=namespace, context=self._context
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._watch = watch
        self._action = ActionClient(self.node, ExecuteTask, topics.EXECUTE_TASK)
        self._services: dict[str, Any] = {}
        self.statuses: dict[str, DiagnosticStatus] = {}
        self._supervisor_heard = 0.0
        self.node.subscribe(topics.DIAGNOSTICS, self._on_diagnostics)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._action.destroy()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def wait(self, condition: Callable[[], object], timeout: float, what: str) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            self._watch()
            if time.monotonic() > deadline:
                raise TaskError(FailureCode.NOT_READY, f"Waited {timeout:g} s for {what}.")
            self._executor.spin_once(timeout_sec=0.05)

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end, math.inf, "a pause")

    def wait_until_ready(
        self,
        timeout: float = STARTUP_TIMEOUT,
        processes: Sequence[int] = (),
        *,
        quiet: bool = False,
    ) -> None:
        """Until the supervisor finds the graph well, with these processes in it.

        Says now and then what is missing.
        """
        self.statuses.clear()
        speak_at = math.inf if quiet else time.monotonic() + _PROGRESS_PERIOD

        def ready() -> bool:
            nonlocal speak_at
            if not (status := self.statuses.get("supervisor")):
                return False
            if time.monotonic() > speak_at:
                console.print(f"Waiting: {_obstacle(status)}")
                speak_at += _PROGRESS_PERIOD
            heard = {item.value for item in status.values} >= set(map(str, processes))
            return (
                heard and status.level != DiagnosticStatus.ERROR and self._action.server_is_ready()
            )

        try:
            self.wait(ready, timeout, "the graph")
        except TaskError as error:
            if error.code is not FailureCode.NOT_READY:
                raise
            reason = _obstacle(self.statuses.get("supervisor"))
            raise TaskError(error.code, f"The graph is not ready: {reason}") from None

    def next_message(
        self,
        topic: Topic,
        wanted: Callable[[Any], bool] = lambda _: True,
        timeout: float = _CALL_TIMEOUT,
    ) -> Any:
        heard: list[Any] = []
        with self.listening(topic, lambda m: heard.append(m) if wanted(m) else None):
            self.wait(lambda: heard, timeout, topic.name)
        return heard[0]

    @contextmanager
    def listening(self, topic: Topic, callback: Callable[[Any], None]) -> Iterator[None]:
        """`callback` runs during the block's waits."""
        qos = self.node.reading_qos(topic)
        subscription = self.node.create_subscription(topic.type, topic.name, callback, qos)
        try:
            yield
        finally:
            self.node.destroy_subscription(subscription)

    def execute(
        self,
        instruction: str,
        on_feedback: Callable[[ExecuteTask.Feedback], None] = lambda _: None,
        cancel_when: Callable[[], bool] = lambda: False,
    ) -> Outcome:
        """Run a task. Ctrl-C, like any other exception here, cancels it first."""
        news: list[ExecuteTask.Feedback] = []
        goal = ExecuteTask.Goal(instruction=instruction)
        sent = self._action.send_goal_async(goal, lambda message: news.append(message.feedback))
        result, self._supervisor_heard = None, time.monotonic()
        try:
            result = self._result(sent, "the supervisor").get_result_async()
            while not result.done() and not cancel_when():
                self.wait(
                    lambda: result.done() or news or cancel_when() or self._supervisor_lost(),
                    math.inf,  # the supervisor owns the task's deadlines
                    "the task",
                )
                while news:
                    on_feedback(news.pop(0))
        finally:
            if result is None or not result.done():
                cancel = self._result(sent, "the supervisor").cancel_goal_async()
                if not self._supervisor_silent:  # else it finds the cancel, should it wake
                    self._result(cancel, "the cancel")
        answer = self._result(result, "the arm to stop").result
        plan = [convert.from_primitive(primitive) for primitive in answer.primitives]
        failure = convert.from_failure(answer.failure)
        retries = [setback.text for setback in answer.retries]
        return Outcome(failure, list(answer.blueprint), plan, answer.primitives_done, retries)

    def trigger(self, name: str) -> tuple[bool, str]:
        response = self.call(Trigger, name, Trigger.Request())
        return response.success, response.message

    def load_scene(self, task: str, seed: int, timeout: float = _CALL_TIMEOUT) -> None:
        """Returns once the loop has seen the new scene."""
        request = LoadScene.Request(task=task, seed=seed)
        response = self.call(LoadScene, topics.LOAD_SCENE, request, timeout)
        if not response.success:
            raise TaskError(FailureCode.NOT_READY, response.message)
        loaded = convert.seconds(response.stamp)
        self.next_message(topics.MASKS, lambda masks: convert.seconds(masks.header.stamp) > loaded)

    def set_parameters(self, node: str, **values: Any) -> bool:
        """Whether the node took them all."""
        request = SetParameters.Request()
        request.parameters = [Parameter(k, value=v).to_parameter_msg() for k, v in values.items()]
        results = self.call(SetParameters, f"{node}/set_parameters", request).results
        return all(result.successful for result in results)

    def wait_for_bag(self, bag: Path) -> None:
        self.wait((bag / "metadata.yaml").exists, _CLOSING, "the bag")

    def call(self, kind: Any, name: str, request: Any, timeout: float = _CALL_TIMEOUT) -> Any:
        if name not in self._services:
            self._services[name] = self.node.create_client(kind, name)
        self.wait(self._services[name].service_is_ready, _CALL_TIMEOUT, f"the service {name}")
        return self._result(self._services[name].call_async(request), name, timeout)

    def _result(self, future: Any, what: str, timeout: float = _CALL_TIMEOUT) -> Any:
        self.wait(future.done, timeout, what)
        return future.result()

    @property
    def _supervisor_silent(self) -> bool:
        return time.monotonic() - self._supervisor_heard > _CALL_TIMEOUT

    def _supervisor_lost(self) -> bool:
        if self._supervisor_silent:
            text = "The supervisor went silent, which stops the arm. Restart it."
            raise TaskError(FailureCode.NODE_LOST, text)
        return False

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        prefix = self.node.get_namespace().rstrip("/") + "/"
        for status in message.status:
            name = status.name.removeprefix(prefix)
            before, self.statuses[name] = self.statuses.get(name, status), status
            is_news = status.level == DiagnosticStatus.WARN and status.message != before.message
            if name == "recorder" and is_news:
                console.print(status.message, style="yellow")
            if status.name == prefix + "supervisor":
                self._supervisor_heard = time.monotonic()


def _obstacle(supervisor: DiagnosticStatus | None) -> str:
    if supervisor is None:
        return "no supervisor answers; is `leap up` running?"
    return (
        str(supervisor.message) if supervisor.level == DiagnosticStatus.ERROR else "a node starts"
    )
