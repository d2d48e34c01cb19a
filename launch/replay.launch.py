"""Chosen nodes on a recording, in a DDS domain of their own. It ends when the bag does."""

import atexit
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.action import Action
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from leap_tools.bags.reader import Bag
from leap_tools.bags.run import Run
from leap_tools.launching import as_flag, as_path, launch_nodes
from leap_tools.processes import private_domain
from leap_tools.replay.nodes import chosen_nodes, replay_graph

ARGUMENTS = {
    "bag": (None, "A run's folder, a rosbag2 folder, an .mcap or a .db3"),
    "nodes": ("", "Those to run, with commas; by default, all that can"),
    "models": ("", "The name of a file in config/, over the recorded parameters"),
    "params": ("", "A parameter file of your own, over those"),
    "remap": ("", "STORED:=OURS, with commas"),
    "task": ("", "The id of one of the bag's tasks; by default, the last"),
    "check": ("false", "The player exits with 1 if a decision differs"),
}


def actions(context: LaunchContext) -> list[Action]:
    chosen, resources = context.launch_configurations, ExitStack()
    atexit.register(resources.close)
    bag, remaps = Path(chosen["bag"]).expanduser(), list(filter(None, chosen["remap"].split(",")))
    run = Run(Bag(bag, remaps), chosen["task"])
    nodes = chosen_nodes(run, chosen["nodes"])
    scratch = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="leap-")))
    graph = replay_graph(run, nodes, scratch, chosen["models"] or None, as_path(chosen["params"]))
    namespace = resources.enter_context(private_domain())
    options = [f"--nodes={','.join(nodes)}", f"--task={run.id}", f"--launched-in={namespace}"]
    options += [f"--remap={remap}" for remap in remaps] + ["--check"] * as_flag(chosen["check"])
    command = [sys.executable, "-m", "leap_tools.cli", "replay", str(bag.resolve()), *options]
    player = ExecuteProcess(cmd=command, name="player", output="screen", on_exit=Shutdown())
    return [*launch_nodes(graph, namespace), player]


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=actions)])
