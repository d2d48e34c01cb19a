"""`leap up` and `leap do`."""

import math
from pathlib import Path
from typing import Any

from leap_core.attempts import task_of
from leap_core.commands import console
from leap_core.failures import FailureCode, TaskError
from leap_core.pictures import write_picture
from leap_core.ros import convert, topics
from leap_ros.msg import TaskState
from leap_tools.client import STARTUP_TIMEOUT, Client
from leap_tools.graph import NodeSpec
from leap_tools.narration import narrate
from leap_tools.own_graph import start_graph

_READY_TIMEOUT = 60.0  # s


def keep_up(specs: list[NodeSpec], namespace: str, *, whole: bool) -> None:
    with start_graph(specs, namespace) as graph:
        console.print("Starting the nodes and loading the models")
        if not whole:
            names = {spec.name for spec in specs}
            graph.client.wait(
                lambda: names <= graph.client.statuses.keys(), STARTUP_TIMEOUT, "a node"
            )
            console.print("These nodes are up. A task needs the rest of the graph too.")
        graph.wait_until_ready(STARTUP_TIMEOUT if whole else math.inf)
        console.print('Ready. In another terminal: leap do "put the sponge on the plate"')
        graph.client.wait(lambda: False, math.inf, "Ctrl-C")


def do_task(instruction: str, namespace: str) -> dict[str, Any]:
    with Client(namespace) as client:

        def show(feedback: Any) -> None:
            if feedback.state.phase == TaskState.AWAITING_ACCEPTANCE:
                path = Path("runs", task_of(feedback.state.task_id), "plan.png").resolve()
                overlay = convert.from_colour(client.next_message(topics.OVERLAY))
                write_picture(path, overlay)
                console.print(f"Masks: {path}")
            narrate(feedback)

        client.wait_until_ready(_READY_TIMEOUT)
        try:
            return client.execute(instruction, show).summary()
        except KeyboardInterrupt:
            client.next_message(topics.ARM_STATE, lambda arm: not (arm.moving or arm.task_id))
            raise TaskError(FailureCode.CANCELLED, "Cancelled. The arm stands still.") from None
