"""A whole task on `robot.launch.py`: `launch_test test/launch/mock_task_launch_test.py`."""

import sys
import unittest
from pathlib import Path

from launch.actions import IncludeLaunchDescription

sys.path.insert(0, str(Path(__file__).parents[1]))
from launch_harness import TestShutdown, connect, describe  # noqa: F401
from mock_scenarios import TaskScenarios

from leap_core.share import share_path


def mock_graph(namespace):
    params = str(Path(__file__).with_name("no_bags.yaml"))
    arguments = {"robot": "mock", "namespace": namespace, "params": params}
    path = str(share_path("launch/robot.launch.py"))
    return [IncludeLaunchDescription(path, launch_arguments=arguments.items())]


def generate_test_description():
    return describe(mock_graph)


class TestTask(TaskScenarios, unittest.TestCase):
    @classmethod
    def setUpClass(cls, namespace):
        cls.client = connect(namespace)
        cls.client.wait_until_ready()
