"""The scenarios on `sim.launch.py`: `launch_test test/launch/sim_launch_test.py`."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from launch_harness import TestShutdown, connect, describe_launch_file  # noqa: F401
from scenarios import SimScenarios


def generate_test_description():
    return describe_launch_file("sim.launch.py")


class TestSim(SimScenarios, unittest.TestCase):
    @classmethod
    def setUpClass(cls, namespace):
        cls.client = connect(namespace)
        cls.client.wait_until_ready()
