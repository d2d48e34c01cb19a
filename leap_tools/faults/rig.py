"""A private graph that can be harmed in mid-task, and mended as an operator would."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from leap_core.attempts import task_of
from leap_core.failures import TaskError
from leap_core.ros import convert, topics
from leap_ros.msg import TaskState
from leap_tools.faults.relay import Relay, tapped
from leap_tools.faults.safety import SafetyWatch
from leap_tools.graph import describe_graph, robot_overrides
from leap_tools.node_settings import read_settings
from leap_tools.own_graph import start_graph
from leap_tools.processes import Nodes, private_domain
from robot_cell.limits import Limits

Cell = Literal["lockstep", "real_time", "mock"]
Blow = Callable[[], object]

_HUNG_AFTER = 90.0  # s
_RESTART = 180.0  # s


@dataclass(frozen=True)
class Moment:
    phase: int = TaskState.EXECUTING
    after: float = 0.0  # s on the wall clock in that phase, or of trajectory time in motion


@dataclass
class Ending:
    task_id: str = ""
    failure: TaskError | None = None
    struck_at: float = 0.0  # on the wall clock; 0 if the task ended before its moment
    hung: bool = False


class Rig:
    def __init__(self, cell: Cell, folder: Path, resources: ExitStack) -> None:
        robot = "mock" if cell == "mock" else "sim"
        overrides = robot_overrides(robot, clock="lockstep" if cell == "mock" else cell)
        overrides["recorder"] = {"bag": str(folder / "{task_id}/bag")}
        overrides["supervisor"] = {"silence_timeout": 3.0, "frame_grace": 3.0, "max_retries": 1}
        graph = describe_graph(robot, overrides=overrides)
        self.folder = folder
        self._specs = {spec.name: tapped(spec) for spec in graph}
        self.safety = SafetyWatch(read_settings(self._specs["arm"], Limits, "limits."))
        namespace = resources.enter_context(private_domain())
        self.relay = resources.enter_context(closing(Relay(namespace)))
        self._awaited = False  # only then is a node's end no harm of ours
        specs = list(self._specs.values())
        self._own = resources.enter_context(
            start_graph(specs, namespace, folder / "logs", self._check)
        )
        self.nodes, self.client = self._own.nodes, self._own.client
        self.client.node.subscribe(topics.ARM_STATE, self._on_arm)
        self.scene = "", 0  # the task and the seed of the case in hand
        self._asked = False
        self._arm: Any = None
        self.await_ready()

    def await_ready(self) -> None:
        self._awaited = True
        self._own.wait_until_ready(_RESTART)
        self._awaited = False

    def restart(self, name: str, **parameters: Any) -> None:
        self.nodes.restart(self._specs[name].changed(**parameters))
        if name == "arm":  # the simulator is in it, and its last states may still be on their way
            self.client.pause(0.5)
            self.safety.restart()
        self.await_ready()

    @contextmanager
    def changed(self, name: str, **parameters: Any) -> Iterator[None]:
        self.restart(name, **parameters)
        yield
        self.restart(name)

    def reset(self) -> None:
        """Only where a stop is latched, and again when told to wait."""
        self.client.next_message(topics.ARM_STATE)
        deadline = time.monotonic() + _HUNG_AFTER
        while self._arm.stop.code and time.monotonic() < deadline:
            self.client.trigger(topics.RESET)
            self.client.pause(0.4)

    def lay_out(self, task: str, seed: int) -> None:
        self.client.load_scene(task, seed)
        self.safety.restart()

    def run(
        self, instruction: str, moment: Moment | None = None, blow: Blow | None = None
    ) -> Ending:
        """One task. `blow` is struck at `moment`, if the task gets that far."""
        ending, phases = Ending(), dict[int, float]()
        deadline = time.monotonic() + _HUNG_AFTER

        def clock(phase: int) -> float:
            return self._arm.trajectory_time if phase == TaskState.EXECUTING else time.monotonic()

        def note(feedback: Any) -> None:
            ending.task_id = task_of(feedback.state.task_id)
            phases.setdefault(feedback.state.phase, clock(feedback.state.phase))
            if feedback.state.phase == TaskState.AWAITING_ACCEPTANCE:
                self.client.trigger(topics.ACCEPT)

        def watch() -> bool:
            due = (
                moment and clock(moment.phase) - phases.get(moment.phase, math.inf) >= moment.after
            )
            if due and blow and not ending.struck_at:
                ending.struck_at = time.time()
                blow()
            ending.hung = time.monotonic() > deadline
            return ending.hung

        self._asked = True
        try:
            ending.failure = self.client.execute(instruction, note, watch).failure
        except TaskError as error:
            ending.failure = error
        self._asked = False
        return ending

    def bag(self, ending: Ending) -> Path:
        return self.folder / ending.task_id / "bag"

    def _check(self, nodes: Nodes) -> None:
        if self._awaited:
            nodes.check()

    def _on_arm(self, message: Any) -> None:
        self._arm = message
        self.safety.take(convert.from_arm_state(message), asked=self._asked)
