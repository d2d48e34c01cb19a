"""A whole task on `robot.launch.py`: `launch_test test/launch/mock_task_launch_test.py`."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from launch_harness import TestShutdown, connect, describe_launch_file  # noqa: F401
from mock_scenarios import TaskScenarios


def generate_test_description():
    return describe_launch_file("robot.launch.py", robot="mock")


class TestTask(TaskScenarios, unittest.TestCase):
    @classmethod
    def setUpClass(cls, namespace):
        cls.client = connect(namespace)
        cls.client.wait_until_ready()
