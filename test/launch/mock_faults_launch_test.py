"""Each fault on the mock cell's nodes: `launch_test test/launch/mock_faults_launch_test.py`."""

import sys
import unittest
from contextlib import ExitStack
from pathlib import Path

import launch_testing
from launch import LaunchDescription

sys.path.insert(0, str(Path(__file__).parents[1]))
from mock_scenarios import FaultScenarios, cell_without_images

from leap_tools.bench_pilot import Pilot
from leap_tools.client import Client
from leap_tools.launching import launch_nodes
from leap_tools.processes import private_domain

resources = ExitStack()


def generate_test_description():
    namespace = resources.enter_context(private_domain())
    nodes = launch_nodes(cell_without_images(), namespace)
    return LaunchDescription([*nodes, launch_testing.actions.ReadyToTest()]), {
        "namespace": namespace
    }


class TestFaults(FaultScenarios, unittest.TestCase):
    @classmethod
    def setUpClass(cls, namespace):
        cls.pilot = Pilot(resources.enter_context(Client(namespace)))
        cls.pilot.fresh()


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_ends_cleanly(self, proc_info):
        resources.close()
        launch_testing.asserts.assertExitCodes(proc_info)
