"""The cell's nodes without the loop, for `leap calibrate` and `leap record`."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from leap_core.commands import console
from leap_core.failures import FailureCode, TaskError
from leap_core.ros import convert, frames, topics
from leap_core.ros.frames import Observation, Synchroniser
from leap_core.ros.topics import Topic
from leap_ros.msg import CellInfo
from leap_tools.cell_options import CellOptions
from leap_tools.client import Client
from leap_tools.own_graph import start_graph
from leap_tools.processes import private_domain

_DISCOVERY_TIME = 3.0  # s
_START_TIMEOUT = 120.0  # s


def require_free_arm(client: Client) -> None:
    """A second driver would end the first one's program in mid-task."""
    client.pause(_DISCOVERY_TIME)
    namespace = client.node.get_namespace().rstrip("/")
    for topic, owner in (
        (topics.TASK_STATE, "A supervisor"),
        (topics.ARM_STATE, "An arm's driver"),
    ):
        if client.node.count_publishers(f"{namespace}/{topic.name}"):
            raise TaskError(FailureCode.BUSY, f"{owner} is running. End `leap up` first.")


@contextmanager
def free_namespace(wanted: str, *, real: bool) -> Iterator[str]:
    """Where a cell may start. A real one stays in the user's domain, for `leap stop` and RViz."""
    if real:
        with Client(wanted) as listener:
            require_free_arm(listener)
        yield wanted
    else:
        with private_domain() as namespace:
            yield namespace


@contextmanager
def start_cell(options: CellOptions, *, calibrated: bool = True) -> Iterator[Client]:
    cell = options.cell()
    if not calibrated:  # the file that the parameters name may be the one that we are about to make
        cell["arm"] = cell["arm"].changed(calibration="")
    with ExitStack() as stack:
        namespace = stack.enter_context(free_namespace(options.namespace, real=options.real))
        logs = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="leap-")))
        client = stack.enter_context(start_graph(list(cell.values()), namespace, logs)).client
        domain = client.node.context.get_domain_id()
        console.print(f"Starting the cell: ROS_DOMAIN_ID={domain}, namespace {namespace or '/'}")
        yield client


def distortion_caveat(topic: Topic, message: Any) -> str:
    """No fault, because a camera_info stays as it is when its pictures are rectified."""
    if topic in (topics.SCENE_INFO, topics.WRIST_INFO) and any(message.d):
        return f"{topic.name} reports lens distortion: make sure that its pictures are rectified."
    return ""


class Observer:
    """Hands on each observation, and says when a camera reports a fault.

    An uncalibrated cell has no `cell_info`; with `calibrated` off, both camera poses are identity.
    """

    def __init__(self, client: Client, *, calibrated: bool) -> None:
        self._client = client
        self._synchroniser = Synchroniser()
        self._silent = set(frames.TOPICS)
        self._problems: dict[str, str] = {}
        self.latest: Observation | None = None
        self.on_observation: Callable[[Observation], None] = lambda _: None
        if not calibrated:
            origin = convert.to_poses(np.eye(4)[None])[0]
            self._take(topics.CELL_INFO, CellInfo(scene_camera=origin, wrist_camera=origin))
        for topic in tuple(self._silent):
            client.node.subscribe(topic, partial(self._take, topic))
        client.node.subscribe(topics.DIAGNOSTICS, self._on_diagnostics)

    def next(self, timeout: float = _START_TIMEOUT) -> Observation:
        before = self.latest
        try:
            self._client.wait(lambda: self.latest is not before, timeout, "pictures")
        except TaskError as error:
            if error.code is not FailureCode.NOT_READY:
                raise
            raise TaskError(error.code, f"{error} {self._explain_silence()}") from None
        assert self.latest is not None
        return self.latest

    def _explain_silence(self) -> str:
        if problems := " ".join(self._problems.values()).strip():
            return problems
        if self._silent:
            return f"Nothing came on {', '.join(sorted(topic.name for topic in self._silent))}."
        return "A stream has stopped, or the cameras' and the arm's stamps are too far apart."

    def _take(self, topic: Topic, message: Any) -> None:
        if topic in self._silent and (caveat := distortion_caveat(topic, message)):
            console.print(caveat, style="yellow")
        self._silent.discard(topic)
        if observation := self._synchroniser.add(topic, message):
            self.latest = observation
            self.on_observation(observation)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            problem = status.message if status.level == DiagnosticStatus.ERROR else ""
            name = status.name.rpartition("/")[2]
            if problem and problem != self._problems.get(status.name) and name.endswith("_camera"):
                console.print(f"{name}: {problem}", style="yellow")
            self._problems[status.name] = problem
