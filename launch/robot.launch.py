"""The whole loop on the hardware drivers: a real cell, or the emulated one."""

from collections.abc import Mapping

from launch import LaunchDescription

from leap_tools.graph import NodeSpec, describe_graph, robot_overrides
from leap_tools.launching import as_flag, as_path, launch_description

ARGUMENTS = {
    "robot": ("ur5e", "ur5e, or mock for the same drivers against emulators"),
    "robot_ip": ("", "The UR controller's address; ur5e does not start without it"),
    "dry_run": ("false", "Do everything but move"),
    "calibration": ("", "A file from `leap calibrate`"),
    "cameras": ("true", "Start our RealSense driver; false leaves the images to another"),
}


def graph(chosen: Mapping[str, str]) -> list[NodeSpec]:
    robot, params = chosen["robot"], as_path(chosen["params"])
    overrides = robot_overrides(
        robot,
        chosen["robot_ip"],
        dry_run=as_flag(chosen["dry_run"]),
        calibration=as_path(chosen["calibration"]),
        task=chosen["task"],
        seed=int(chosen["seed"]),
    )
    cameras = as_flag(chosen["cameras"])
    return describe_graph(
        robot, chosen["models"], params, overrides, cameras=cameras, nodes=chosen["nodes"]
    )


def generate_launch_description() -> LaunchDescription:
    return launch_description(ARGUMENTS, graph)
