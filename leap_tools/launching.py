"""The graph as launch_ros actions. Only launch files and launch tests import this."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from leap_core.failures import InputError
from leap_core.share import PACKAGE
from leap_tools.graph import NodeSpec, node_environment

Arguments = Mapping[str, tuple[str, str]]  # each one's default and description
_COMMON: Arguments = {
    "task": ("T1", "Whose simulated scene to lay out: T1, or FILE.yaml:TASK"),
    "seed": ("0", "Decides its positions, looks and light"),
    "models": ("cpu", "The name of a file in config/"),
    "params": ("", "A parameter file of your own"),
    "nodes": ("", "Start only these: models, cell, or nodes' names with commas"),
    "namespace": ("", "For every node"),
}


def launch_description(
    arguments: Arguments, graph: Callable[[Mapping[str, str]], Sequence[NodeSpec]]
) -> Any:
    """Declares these arguments and the common ones, and starts what `graph` makes of them."""

    def nodes(context: Any) -> list[Any]:
        chosen = context.launch_configurations
        return launch_nodes(graph(chosen), chosen["namespace"])

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in {**arguments, **_COMMON}.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])


def as_path(text: str) -> Path | None:
    return Path(text) if text else None


def as_flag(text: str) -> bool:
    """Strict, because a misspelt dry_run must not move the arm."""
    if text.lower() not in ("true", "false"):
        raise InputError(f"{text!r} is neither true nor false")
    return text.lower() == "true"


def launch_nodes(graph: Sequence[NodeSpec], namespace: str = "") -> list[Any]:
    # launch_ros would put a dictionary under /**, where a shipped file's /**/arm wins over it.
    scratch = Path(tempfile.mkdtemp(prefix="leap-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    return [
        Node(
            package=PACKAGE,
            executable=spec.executable,
            name=spec.name,
            namespace=spec.namespace_in(namespace) if namespace or spec.namespace else None,
            remappings=list(spec.remaps.items()),
            parameters=spec.parameter_files(scratch),
            additional_env=node_environment(),
            output="screen",
        )
        for spec in graph
    ]
