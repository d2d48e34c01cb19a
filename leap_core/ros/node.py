"""What every node has: typed topics, a heartbeat, one way to fail a task, and one way to run."""

import gc
import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from leap_core import provenance
from leap_core.failures import FailureCode, InputError, TaskError, Undone
from leap_core.ros import convert, topics
from leap_core.ros.environment import BAD_SETTINGS, PARENT_VARIABLE, ros_environment
from leap_core.ros.parameters import refuse_unknown
from leap_core.ros.topics import Topic
from leap_core.share import package_version
from leap_ros.msg import Decision, NodeConfig, TaskEvent

HEARTBEAT_PERIOD = 0.25  # s


class LeapNode(Node):
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._events = self.publisher(topics.TASK_EVENTS)
        self._diagnostics = self.publisher(topics.DIAGNOSTICS)
        self.problem = ""  # while set, the heartbeat is an error and tasks are refused
        self.warning = ""  # while set, the heartbeat is a warning
        self.activity = "ready"  # what it says otherwise
        self.values = {topics.PROCESS_ID: str(os.getpid())}  # and beside that
        self._decisions = self.publisher(topics.DECISIONS)
        self._configs = self.publisher(topics.CONFIG)
        self._facts: dict[str, Any] = {}
        self._described: dict[str, str] | None = None

    @property
    def now(self) -> float:
        return float(self.get_clock().now().nanoseconds / 1e9)

    def publisher(self, topic: Topic) -> Publisher:
        return self.create_publisher(topic.type, topic.name, topic.qos)

    def subscribe(self, topic: Topic, callback: Callable[[Any], None]) -> None:
        self.create_subscription(topic.type, topic.name, callback, self.reading_qos(topic))

    def reading_qos(self, topic: Topic) -> QoSProfile:
        """Best effort hears any camera driver; lockstep, on simulated time, must lose nothing."""
        qos = topic.qos
        if topic.from_camera and not self.get_parameter("use_sim_time").value:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        return qos

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """On the wall clock, which keeps running when a simulation or a bag does not."""
        self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def offer(self, name: str, action: Callable[[], str]) -> None:
        """A Trigger service that answers with what `action` returns, or with its `TaskError`."""

        def serve(_request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
            try:
                return Trigger.Response(success=True, message=action())
            except TaskError as error:
                return Trigger.Response(success=False, message=error.text)

        self.create_service(Trigger, name, serve)

    def report(self, task_id: str, kind: int, **fields: Any) -> None:
        fields.setdefault("header", convert.to_header(self.now))
        self._events.publish(
            TaskEvent(task_id=task_id, source=self.get_name(), kind=kind, **fields)
        )

    def deciding(
        self,
        subject: str,
        task_id: str,
        header: Any,
        inputs: Mapping[Topic, Any],
        seed: int = Decision.NO_CHANCE,
        **detail: Any,
    ) -> None:
        """Say what is about to be decided. `inputs` has the stamp of each message that it takes."""
        decision = Decision(header=header, task_id=task_id, node=self.get_name(), subject=subject)
        decision.inputs, decision.stamps = [topic.name for topic in inputs], list(inputs.values())
        decision.seed, decision.detail = seed, json.dumps(detail) if detail else ""
        self._decisions.publish(decision)

    def describe(self, **facts: Any) -> None:
        """Publish the parameters, the hashes of the files read so far, and these facts."""
        self._facts |= facts
        self._described = files = dict(provenance.collect())
        values = {
            name: provenance.without_credentials(item.value)
            if isinstance(item.value, str)
            else item.value
            for name, item in self.get_parameters_by_prefix("").items()
        }
        config = NodeConfig(node=self.get_name(), version=package_version())
        config.facts = json.dumps(self._facts)
        config.parameters = json.dumps(values, default=list)
        config.files, config.sha256 = list(files), list(files.values())
        self._configs.publish(config)

    @contextmanager
    def working_on(self, task_id: str) -> Iterator[None]:
        """Whatever goes wrong in the block fails the task, and the node lives on."""
        try:
            yield
        except TaskError as error:
            fields = {"failure": convert.to_failure(error)}
            if isinstance(error, Undone):
                fields["undone"] = convert.to_primitive(error.primitive)
            self.report(task_id, TaskEvent.FAILED, **fields)
        except Exception as error:  # noqa: BLE001
            self.get_logger().error(traceback.format_exc())
            failure = TaskError(FailureCode.INTERNAL, f"{self.get_name()} raised {error!r}.")
            self.report(task_id, TaskEvent.FAILED, failure=convert.to_failure(failure))

    def beat(self) -> None:
        if self._described != provenance.collect():
            self.describe()
        # Read first, so that they are never newer than the level.
        values = [KeyValue(key=key, value=value) for key, value in self.values.items()]
        level = DiagnosticStatus.WARN if self.warning else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if self.problem else level,
            name=self.get_fully_qualified_name(),
            message=self.problem or self.warning or self.activity,
            values=values,
        )
        self._diagnostics.publish(
            DiagnosticArray(header=convert.to_header(self.now), status=[status])
        )

    def close(self) -> None:
        """Release devices and files. Runs once, however the node ends."""


def run(make_node: Callable[[], LeapNode]) -> None:
    """The `main` of every node executable."""
    os.environ.update(ros_environment())
    provenance.collect()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))  # nothing needs closing yet
    # Loading models makes a million objects that live on. Searching them for garbage would take
    # a second now, and a third of one at some later moment of a task.
    gc.disable()
    try:
        node = make_node()
    except (InputError, TaskError) as error:
        _refuse(error)
    gc.freeze()
    gc.enable()
    try:
        refuse_unknown(node)
        _spin(node)
    except InputError as error:
        _refuse(error)
    finally:
        node.close()
        node.destroy_node()
        rclpy.shutdown()


def _refuse(error: Exception) -> NoReturn:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(BAD_SETTINGS if isinstance(error, InputError) else 1)


def _spin(node: LeapNode) -> None:
    ending = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: ending.set())

    def keep_beating() -> None:
        # A thread, because a model may keep the executor busy for seconds.
        parent = os.environ.get(PARENT_VARIABLE)
        while not ending.wait(HEARTBEAT_PERIOD):
            node.beat()
            if parent not in (None, str(os.getppid())):
                ending.set()

    heart = threading.Thread(target=keep_beating)
    heart.start()
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not ending.is_set():
            executor.spin_once(timeout_sec=0.2)
    finally:
        ending.set()
        heart.join()
