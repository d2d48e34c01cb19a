"""The mock cell's scenarios without launch_ros."""

import pytest
from mock_scenarios import FaultScenarios, SlowTaskScenarios, TaskScenarios, cell_without_images

from leap_tools.bench_pilot import Pilot
from leap_tools.client import Client
from leap_tools.graph import describe_graph
from leap_tools.processes import Nodes, private_domain


def run(specs, logs):
    with (
        private_domain() as namespace,
        Nodes(specs, namespace, logs) as nodes,
        Client(namespace, nodes.check) as client,
    ):
        yield client
    assert {process.returncode for process in nodes.processes.values()} == {0}


@pytest.fixture(scope="class")
def cell(request, tmp_path_factory):
    for client in run(cell_without_images(), tmp_path_factory.mktemp("logs")):
        request.cls.pilot = Pilot(client)
        request.cls.pilot.fresh()
        yield


@pytest.fixture(scope="class")
def graph(request, tmp_path_factory):
    specs = describe_graph("mock", overrides={"recorder": {"bag": ""}})
    for client in run(specs, tmp_path_factory.mktemp("logs")):
        client.wait_until_ready()
        request.cls.client = client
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
