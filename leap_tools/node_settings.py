"""The settings that a node would start with, read by ROS's own parser without starting it."""

import os
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from leap_core.failures import InputError
from leap_core.ros.environment import ros_environment
from leap_core.ros.parameters import Settings, declare
from leap_tools.graph import NodeSpec
from leap_tools.processes import private_domain


def read_settings(spec: NodeSpec, schema: type[Settings], prefix: str = "") -> Settings:
    files = [word for path in spec.files for word in ("--params-file", str(path))]
    os.environ.update(ros_environment())
    context = Context()
    with private_domain():  # a running graph must not see a second node of this name
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        try:
            node = _open(spec, context, ["--ros-args", *files])
            try:
                return declare(node, schema, prefix)
            finally:
                node.destroy_node()
        finally:
            context.shutdown()


def _open(spec: NodeSpec, context: Context, arguments: list[str]) -> Any:
    try:
        return Node(
            spec.name,
            context=context,
            cli_args=arguments,
            parameter_overrides=[Parameter(k, value=v) for k, v in spec.parameters.items()],
            enable_rosout=False,
            start_parameter_services=False,
        )
    except RuntimeError as error:  # rclpy's errors of parsing have no public name
        raise InputError(f"{spec.files[-1]} is no ROS parameter file: {error}") from error
