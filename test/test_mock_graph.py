"""The mock cell's scenarios without launch_ros."""

import pytest
from mock_scenarios import FaultScenarios, SlowTaskScenarios, TaskScenarios, cell_without_images

from leap_tools.benchmarks.pilot import Pilot
from leap_tools.graph import describe_graph
from leap_tools.own_graph import private_graph


def run(specs, logs):
    with private_graph(specs, logs) as graph:
        yield graph
    assert {process.returncode for process in graph.nodes.processes.values()} == {0}


@pytest.fixture(scope="class")
def cell(request, tmp_path_factory):
    for started in run(cell_without_images(), tmp_path_factory.mktemp("logs")):
        request.cls.pilot = Pilot(started.client)
        request.cls.pilot.fresh()
        yield


@pytest.fixture(scope="class")
def graph(request, tmp_path_factory):
    specs = describe_graph("mock", overrides={"recorder": {"bag": ""}})
    for started in run(specs, tmp_path_factory.mktemp("logs")):
        started.wait_until_ready()
        request.cls.client = started.client
        yield


@pytest.mark.usefixtures("cell")
class TestFaults(FaultScenarios):
    pass


@pytest.mark.usefixtures("graph")
class TestTask(TaskScenarios):
    pass


@pytest.mark.slow
@pytest.mark.usefixtures("graph")
class TestHinderedTask(SlowTaskScenarios):
    pass
