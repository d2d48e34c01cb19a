"""A running graph that can change from one set-up to another, and that measures each task."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from leap_core.attempts import task_of
from leap_core.commands import console
from leap_core.failures import FailureCode, TaskError
from leap_core.ros import topics
from leap_ros.msg import TaskState
from leap_tools.own_graph import OwnGraph, start_graph
from leap_tools.processes import Nodes
from leap_tools.trials.setups import Graph, differing_nodes


@dataclass(frozen=True)
class Run:
    summary: dict[str, Any]  # the loop's account
    measures: dict[str, Any]
    bag: Path | None


class Rig:
    def __init__(self, own: OwnGraph, graph: Graph) -> None:
        self._own, self.client, self._graph = own, own.client, graph
        self.wait_until_ready = own.wait_until_ready

    def change_to(self, graph: Graph, also: Sequence[str] = (), *, quiet: bool = False) -> None:
        """Restart the nodes whose settings differ, and `also`."""
        names = {*differing_nodes(self._graph, graph), *also}
        if "arm" in names and "robot_ip" not in self._of("arm"):
            names = {spec.name for spec in graph}  # the simulator's clock starts anew
        if names:
            self._graph = graph
            self._own.restart(*(spec for spec in graph if spec.name in names), quiet=quiet)

    def rehearse(self, setups: dict[str, Graph], also: Sequence[str] = ()) -> float:
        """Start every set-up once, so that none is found faulty hours later; the longest start."""
        longest = 0.0
        for name, graph in setups.items():
            console.print(f"Checking that the set-up {name} starts")
            started = time.monotonic()
            self.change_to(graph, also)
            longest = max(longest, time.monotonic() - started)
        return longest

    def run(
        self,
        instruction: str,
        on_feedback: Callable[[Any], None] = lambda _: None,
        cancel_when: Callable[[], bool] = lambda: False,
    ) -> Run:
        """Raises if the supervisor does not take the task up, since that is no trial."""
        task_id, waited = "", 0.0
        asking_since: float | None = None
        first_motion: float | None = None

        def elapsed() -> float:
            return round((asking_since or time.monotonic()) - started - waited, 2)

        def follow(feedback: Any) -> None:
            nonlocal task_id, waited, asking_since
            task_id = task_of(feedback.state.task_id)
            if feedback.state.phase == TaskState.AWAITING_ACCEPTANCE:
                asking_since = time.monotonic()
            on_feedback(feedback)
            if asking_since:
                waited, asking_since = waited + time.monotonic() - asking_since, None

        def watch(arm: Any) -> None:
            nonlocal first_motion
            if first_motion is None and arm.moving and arm.task_id:
                first_motion = elapsed()

        with self.client.listening(topics.ARM_STATE, watch):
            started = time.monotonic()
            outcome = self.client.execute(instruction, follow, cancel_when)
        if outcome.failure and not task_id:
            raise outcome.failure
        measures = {"seconds": elapsed(), "first_motion": first_motion}
        bag = self._finished_bag(task_id)
        return Run(outcome.summary(), measures | {"memory_mb": self._memory()}, bag)

    def _of(self, name: str) -> dict[str, Any]:
        return next(dict(spec.parameters) for spec in self._graph if spec.name == name)

    def _finished_bag(self, task_id: str) -> Path | None:
        if not any(spec.name == "recorder" for spec in self._graph):
            return None
        bag = Path(self._of("recorder")["bag"].replace("{task_id}", task_id))
        try:
            self.client.wait_for_bag(bag)
        except TaskError as error:  # a bag that was cut short can still be read
            if error.code is not FailureCode.NOT_READY:
                raise
        return bag if bag.is_dir() else None

    def _memory(self) -> int:
        total = 0
        for node in self._own.nodes.processes.values():
            with suppress(psutil.Error):
                total += sum(each.memory_full_info().pss for each in (node, *node.children(True)))
        return round(total / 1e6)


@contextmanager
def open_rig(
    graph: Graph, namespace: str, logs: Path, watch: Callable[[], None] = lambda: None
) -> Iterator[Rig]:
    """In the present DDS domain. `watch` is called in every wait, and may raise."""

    def check(nodes: Nodes) -> None:
        nodes.check()
        watch()

    with start_graph(graph, namespace, logs, check) as own:
        yield Rig(own, graph)
