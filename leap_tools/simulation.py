"""A simulated graph of our own, and a task in it that the physics judges."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leap_core.failures import InputError
from leap_core.ros import topics
from leap_ros.action import ExecuteTask
from leap_tools.client import Client
from leap_tools.graph import NodeSpec
from leap_tools.processes import Nodes, private_domain
from robot_cell.sim.tasks import FIRST_TRAINING_SEED


@contextmanager
def private_graph(graph: list[NodeSpec], logs: Path) -> Iterator[Client]:
    """Yields once every node is ready."""
    with (
        private_domain() as namespace,
        Nodes(graph, namespace, logs) as nodes,
        Client(namespace, nodes.check) as client,
    ):
        client.wait_until_ready(recorder=any(spec.name == "recorder" for spec in graph))
        yield client


def check_seed(seed: int) -> None:
    if not 0 <= seed < FIRST_TRAINING_SEED:
        raise InputError(
            f"seeds run from 0 to {FIRST_TRAINING_SEED - 1}; the rest are for training"
        )


def judged_run(
    client: Client,
    instruction: str,
    on_feedback: Callable[[ExecuteTask.Feedback], None] = lambda _: None,
) -> dict[str, Any]:
    summary = client.execute(instruction, on_feedback).summary()
    return judged(summary, *client.trigger(topics.JUDGE))


def judged(summary: dict[str, Any], achieved: bool, verdict: str) -> dict[str, Any]:
    """A success needs both the loop's word and the physics'."""
    return summary | {
        "success": summary["success"] and achieved,
        "believed": summary["success"],
        "achieved": achieved,
        "reason": summary["reason"] or (None if achieved else f"The loop finished, but {verdict}."),
    }
