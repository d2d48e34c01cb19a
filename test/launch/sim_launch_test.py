"""The scenarios on `sim.launch.py`: `launch_test test/launch/sim_launch_test.py`."""

import sys
import unittest
from contextlib import ExitStack
from pathlib import Path

import launch_testing
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription

sys.path.insert(0, str(Path(__file__).parents[1]))
from scenarios import SimScenarios

from leap_core.share import share_path
from leap_tools.client import Client
from leap_tools.processes import private_domain

resources = ExitStack()


def generate_test_description():
    namespace = resources.enter_context(private_domain())
    arguments = {"namespace": namespace, "params": str(Path(__file__).with_name("no_bags.yaml"))}
    graph = IncludeLaunchDescription(
        str(share_path("launch/sim.launch.py")), launch_arguments=arguments.items()
    )
    description = LaunchDescription([graph, launch_testing.actions.ReadyToTest()])
    return description, {"namespace": namespace}


class TestSim(SimScenarios, unittest.TestCase):
    @classmethod
    def setUpClass(cls, namespace):
        cls.client = resources.enter_context(Client(namespace))
        cls.client.wait_until_ready()


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        resources.close()
        launch_testing.asserts.assertExitCodes(proc_info)
