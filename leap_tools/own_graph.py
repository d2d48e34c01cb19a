"""Nodes that we have started, with a client of theirs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from leap_core.ros import topics
from leap_tools.client import STARTUP_TIMEOUT, Client
from leap_tools.graph import NodeSpec
from leap_tools.processes import Nodes, private_domain

Watch = Callable[[Nodes], None]  # called in every wait, and raises if there is no point in going on


@dataclass(frozen=True)
class OwnGraph:
    nodes: Nodes
    client: Client

    def wait_until_ready(self, timeout: float = STARTUP_TIMEOUT, *, quiet: bool = False) -> None:
        """For a whole loop. A chunk shows that a frame has come all the way through it."""
        processes = [process.pid for process in self.nodes.processes.values()]
        self.client.wait_until_ready(timeout, processes, quiet=quiet)
        self.client.next_message(topics.CHUNKS, timeout=timeout)

    def restart(self, *specs: NodeSpec, quiet: bool = False) -> None:
        self.nodes.restart(*specs)
        self.wait_until_ready(quiet=quiet)


@contextmanager
def start_graph(
    specs: Sequence[NodeSpec], namespace: str, logs: Path | None = None, watch: Watch = Nodes.check
) -> Iterator[OwnGraph]:
    """In the present DDS domain."""
    with Nodes(specs, namespace, logs) as nodes, Client(namespace, lambda: watch(nodes)) as client:
        yield OwnGraph(nodes, client)


@contextmanager
def private_graph(
    specs: Sequence[NodeSpec], logs: Path, watch: Watch = Nodes.check
) -> Iterator[OwnGraph]:
    """In a DDS domain of its own, where no real arm hears it."""
    with private_domain() as namespace, start_graph(specs, namespace, logs, watch) as graph:
        yield graph
