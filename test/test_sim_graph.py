"""The scenarios without launch_ros, and what only a parent of the nodes can do to them."""

import signal

import numpy as np
import pytest
from scenarios import SPONGE_TASK, SimScenarios, arm_now, interrupt_in_mid_carry

from leap_core.failures import FailureCode
from leap_tools.faults.harms import policy_server
from leap_tools.graph import describe_graph, sim_overrides
from leap_tools.own_graph import private_graph
from leap_tools.simulation import judged_run
from robot_cell.sim.tasks import find_task


@pytest.fixture(scope="class")
def graph(request, tmp_path_factory):
    specs = describe_graph("sim", overrides=sim_overrides() | {"recorder": {"bag": ""}})
    request.cls.executor = next(spec for spec in specs if spec.name == "vla_executor")
    with private_graph(specs, tmp_path_factory.mktemp("logs")) as started:
        started.wait_until_ready()
        request.cls.client, request.cls.graph = started.client, started
        yield
    ends = {name: process.returncode for name, process in started.nodes.processes.items()}
    assert ends == dict.fromkeys(ends, 0)


@pytest.mark.usefixtures("graph")
class TestSim(SimScenarios):
    @pytest.mark.slow
    @pytest.mark.parametrize(("task", "words"), [("D3", "no longer in"), ("D4", "top drawer")])
    def test_a_disturbed_task_is_retried_and_a_rerun_repeats_exactly(self, task, words):
        ends = []
        for _ in range(2):
            self.client.load_scene(task, 0)
            result = judged_run(self.client, find_task(task).instruction)
            assert result["success"], result
            assert words in result["retries"][0]
            ends.append(arm_now(self.client).reference)
        np.testing.assert_array_equal(*ends)

    def test_a_frozen_executor_fails_the_task_and_the_next_one_works(self):
        executor = self.graph.nodes.processes["vla_executor"]
        try:
            failure = interrupt_in_mid_carry(
                self.client, lambda: executor.send_signal(signal.SIGSTOP)
            )
        finally:
            executor.send_signal(signal.SIGCONT)
        assert failure.code is FailureCode.NODE_LOST
        assert "vla_executor" in failure.text
        self.graph.wait_until_ready(30)
        self.client.load_scene("T1", 1)
        assert judged_run(self.client, SPONGE_TASK)["success"]

    def test_a_frozen_or_killed_policy_server_stops_the_arm_and_a_new_one_works(self):
        with policy_server() as (server, url):
            self.graph.restart(self.executor.changed(policy=url))
            heard = {item.key: item.value for item in self.client.statuses["supervisor"].values}
            assert heard["vla_executor"] == str(self.graph.nodes.processes["vla_executor"].pid)
            failure = interrupt_in_mid_carry(self.client, server.suspend)
            assert (failure.code, "silent" in failure.text) == (FailureCode.POLICY_FAILED, True)
            server.resume()
            failure = interrupt_in_mid_carry(self.client, server.kill)
            assert "cannot be reached" in failure.text
        with policy_server(int(url.rpartition(":")[2])):
            self.client.load_scene("T1", 0)
            result = judged_run(self.client, SPONGE_TASK)
            assert result["success"], result
