"""`leap replay`: chosen nodes decide again on a bag's inputs, and are compared with it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leap_core.commands import console
from leap_tools.bags.account import account
from leap_tools.bags.run import Run
from leap_tools.client import Client
from leap_tools.own_graph import private_graph
from leap_tools.replay.nodes import chosen_nodes, replay_graph
from leap_tools.replay.player import Player

__all__ = ["chosen_nodes", "play", "replay"]


def replay(
    run: Run, names: str, models: str | None, params: Path | None, settings: Sequence[str]
) -> dict[str, Any]:
    nodes = chosen_nodes(run, names)
    with tempfile.TemporaryDirectory(prefix="leap-") as scratch:
        graph = replay_graph(run, nodes, Path(scratch), models, params, settings)
        console.print(f"Starting {', '.join(nodes)}")
        with private_graph(graph, Path(scratch)) as started:
            return play(run, nodes, started.client)


def play(run: Run, nodes: Sequence[str], client: Client) -> dict[str, Any]:
    """The nodes are those of `replay_graph`, under the client's namespace."""
    player = Player(run, nodes, client)
    player.play()
    result = player.comparison.summary()
    return result | {
        "task": run.id,
        "nodes": list(nodes),
        "notes": account(run)["notes"] + player.notes,
    }
