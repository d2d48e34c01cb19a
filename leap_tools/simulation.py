"""A simulated graph of our own, and a task in it that the physics judges."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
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
    with private_graphs(graph, [logs]) as (client,):
        yield client


@contextmanager
def private_graphs(
    graph: list[NodeSpec], logs: Sequence[Path], watch: Callable[[], None] = lambda: None
) -> Iterator[list[Client]]:
    """One for each of `logs`, side by side. `watch` is called in every wait, and may raise."""
    users_domain, clients = os.environ.get("ROS_DOMAIN_ID", "0"), []

    def check(nodes: Nodes) -> None:
        nodes.check()
        watch()

    with ExitStack() as stack:
        for folder in logs:
            os.environ["ROS_DOMAIN_ID"] = users_domain  # which none of them may take
            namespace = stack.enter_context(private_domain())
            nodes = stack.enter_context(Nodes(graph, namespace, folder))
            clients.append(stack.enter_context(Client(namespace, partial(check, nodes))))
        for client in clients:
            client.wait_until_ready(recorder=any(spec.name == "recorder" for spec in graph))
        yield clients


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
    """A success needs both the loop's word and the physics'."""
    summary = client.execute(instruction, on_feedback).summary()
    achieved, verdict = client.trigger(topics.JUDGE)
    return summary | {
        "success": summary["success"] and achieved,
        "believed": summary["success"],
        "achieved": achieved,
        "reason": summary["reason"] or (None if achieved else f"The loop finished, but {verdict}."),
    }
