"""The whole loop in the simulated cell."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from leap_tools.graph import describe_graph, sim_overrides
from leap_tools.launching import launch_nodes

ARGUMENTS = {
    "task": ("T1", "Whose scene to lay out, T1 to T11"),
    "seed": ("0", "Decides positions, looks and light"),
    "clock": ("lockstep", "lockstep or real_time"),
    "models": ("cpu", "The name of a file in config/"),
    "params": ("", "A parameter file of your own"),
    "namespace": ("", "For every node"),
}


def nodes(context: LaunchContext) -> list[Node]:
    chosen = context.launch_configurations
    overrides = sim_overrides(chosen["task"], int(chosen["seed"]), chosen["clock"])
    params = Path(chosen["params"]) if chosen["params"] else None
    graph = describe_graph("sim", chosen["models"], params, overrides)
    return launch_nodes(graph, chosen["namespace"])


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
