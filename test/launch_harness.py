"""What launch tests share: a private DDS domain, and the check that every node ends cleanly."""

import unittest
from contextlib import ExitStack
from pathlib import Path

import launch_testing
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription

from leap_core.share import share_path
from leap_tools.client import Client
from leap_tools.processes import private_domain

_resources = ExitStack()


def describe(make_actions):
    """`make_actions` takes the namespace. The result is that of `generate_test_description`."""
    namespace = _resources.enter_context(private_domain())
    actions = [*make_actions(namespace), launch_testing.actions.ReadyToTest()]
    return LaunchDescription(actions), {"namespace": namespace}


def describe_launch_file(name, **arguments):
    def include(namespace):
        params = str(Path(__file__).with_name("launch") / "no_bags.yaml")
        chosen = arguments | {"namespace": namespace, "params": params}
        path = str(share_path(f"launch/{name}"))
        return [IncludeLaunchDescription(path, launch_arguments=chosen.items())]

    return describe(include)


def connect(namespace):
    return _resources.enter_context(Client(namespace))


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        _resources.close()
        launch_testing.asserts.assertExitCodes(proc_info)
