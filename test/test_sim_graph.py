"""The scenarios without launch_ros, and what only a parent of the nodes can do to them."""

import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from scenarios import SPONGE_TASK, SimScenarios, arm_now, interrupt_in_mid_carry

from leap_core.failures import FailureCode
from leap_core.ros import topics
from leap_tools.client import Client
from leap_tools.graph import describe_graph, sim_overrides
from leap_tools.processes import Nodes, private_domain
from leap_tools.simulation import judged_run
from robot_cell.sim.tasks import find_task


@pytest.fixture(scope="class")
def graph(request, tmp_path_factory):
    specs = describe_graph("sim", overrides=sim_overrides() | {"recorder": {"bag": ""}})
    request.cls.executor = next(spec for spec in specs if spec.name == "vla_executor")
    with (
        private_domain() as namespace,
        Nodes(specs, namespace, tmp_path_factory.mktemp("logs")) as nodes,
        Client(namespace, nodes.check) as client,
    ):
        client.wait_until_ready()
        request.cls.client, request.cls.nodes = client, nodes
        yield
    assert {name: process.returncode for name, process in nodes.processes.items()} == dict.fromkeys(
        nodes.processes, 0
    )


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
        executor = self.nodes.processes["vla_executor"]
        try:
            failure = interrupt_in_mid_carry(
                self.client, lambda: executor.send_signal(signal.SIGSTOP)
            )
        finally:
            executor.send_signal(signal.SIGCONT)
        assert failure.code is FailureCode.NODE_LOST
        assert "vla_executor" in failure.text
        self.client.wait_until_ready(30)
        self.client.load_scene("T1", 1)
        assert judged_run(self.client, SPONGE_TASK)["success"]

    def test_a_frozen_or_killed_policy_server_stops_the_arm_and_a_new_one_works(self):
        with policy_server(0) as (server, url):
            parameters = {**self.executor.parameters, "policy": url}
            self.nodes.restart(replace(self.executor, parameters=parameters))
            self.client.next_message(topics.CHUNKS, timeout=120)
            self.client.wait_until_ready(60)
            failure = interrupt_in_mid_carry(self.client, server.suspend)
            assert (failure.code, "silent" in failure.text) == (FailureCode.POLICY_FAILED, True)
            server.resume()
            failure = interrupt_in_mid_carry(self.client, server.kill)
            assert "cannot be reached" in failure.text
        with policy_server(url.rpartition(":")[2]):
            self.client.load_scene("T1", 0)
            assert judged_run(self.client, SPONGE_TASK)["success"]


@contextmanager
def policy_server(port):
    command = [Path(sys.executable).with_name("leap"), "serve", "--port", str(port)]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, next(line for line in server.stderr if "ws://" in line).split()[-1]
        finally:
            with suppress(psutil.NoSuchProcess):
                server.kill()
