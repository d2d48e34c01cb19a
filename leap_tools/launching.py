"""The graph as launch_ros actions. Only launch files and launch tests import this."""

from collections.abc import Sequence
from typing import Any

from launch_ros.actions import Node

from leap_core.share import PACKAGE
from leap_tools.graph import NodeSpec, node_environment


def launch_nodes(graph: Sequence[NodeSpec], namespace: str = "") -> list[Any]:
    return [
        Node(
            package=PACKAGE,
            executable=spec.executable,
            name=spec.name,
            namespace=namespace or None,
            parameters=[*spec.files, dict(spec.parameters)],
            additional_env=node_environment(),
            output="screen",
        )
        for spec in graph
    ]
