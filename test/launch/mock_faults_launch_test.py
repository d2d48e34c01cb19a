"""Each fault on the mock cell's nodes: `launch_test test/launch/mock_faults_launch_test.py`."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from launch_harness import TestShutdown, connect, describe  # noqa: F401
from mock_scenarios import FaultScenarios, cell_without_images

from leap_tools.benchmarks.pilot import Pilot
from leap_tools.launching import launch_nodes


def generate_test_description():
    return describe(lambda namespace: launch_nodes(cell_without_images(), namespace))


class TestFaults(FaultScenarios, unittest.TestCase):
    @classmethod
    def setUpClass(cls, namespace):
        cls.pilot = Pilot(connect(namespace))
        cls.pilot.fresh()
