"""The whole loop in the simulated cell."""

from collections.abc import Mapping

from launch import LaunchDescription

from leap_tools.graph import NodeSpec, describe_graph, sim_overrides
from leap_tools.launching import as_path, launch_description

ARGUMENTS = {"clock": ("lockstep", "lockstep or real_time")}


def graph(chosen: Mapping[str, str]) -> list[NodeSpec]:
    overrides = sim_overrides(chosen["task"], int(chosen["seed"]), chosen["clock"])
    params = as_path(chosen["params"])
    return describe_graph("sim", chosen["models"], params, overrides, nodes=chosen["nodes"])


def generate_launch_description() -> LaunchDescription:
    return launch_description(ARGUMENTS, graph)
