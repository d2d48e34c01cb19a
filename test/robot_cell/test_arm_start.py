"""How the hardware node starts, on cells in various states."""

import select
import socket
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from mock_scenarios import set_freedrive

from leap_core.failures import InputError
from leap_core.ros import topics
from leap_tools.benchmarks.pilot import Pilot
from leap_tools.graph import describe_cell
from leap_tools.own_graph import private_graph
from robot_cell.hardware.ur_protocol import RTDE_PORT
from robot_cell.mock.emulators import Emulators, free_address
from robot_cell.mock.faults import Faults


@pytest.fixture
def cell():
    with Emulators() as emulators:
        yield emulators


@contextmanager
def started(cell, logs, files=None, **parameters):
    arm = describe_cell("mock", overrides={"arm": {"robot_ip": cell.address} | parameters})[0]
    with private_graph([arm if files is None else replace(arm, files=files)], logs) as graph:
        pilot = Pilot(graph.client)
        pilot.fresh()
        yield pilot
    assert graph.nodes.processes["arm"].returncode == 0


def facts(cell):
    return cell.look()["facts"]


def test_a_dry_run_does_everything_but_move(cell, tmp_path):
    cell.switch(gripper_inactive=True, local_control=True)
    untouched = facts(cell)
    with started(cell, tmp_path, dry_run=True) as pilot:
        before = pilot.arm
        pilot.begin()
        pilot.closing = True
        pilot.sweep(0.09)
        arm = pilot.until(lambda arm: arm.stop or arm.trajectory_time > 1.5, "the path")
        assert arm.stop is None
        assert abs(arm.reference[1, 3] - before.reference[1, 3]) > 0.1
        np.testing.assert_allclose(arm.joints, before.joints, atol=1e-3)
        pilot.path = None
        pilot.send(np.full((1, 6), np.nan))
        assert "not finite" in pilot.until(lambda arm: arm.stop, "the guard").stop.text
        pilot.end()
        assert pilot.client.trigger(topics.RESET)[0]
        assert set_freedrive(pilot, True) == (False, "A dry run has no freedrive.")
    assert facts(cell) == untouched


def test_each_obstacle_to_a_start_is_named_and_a_reset_then_takes_over_in_place(cell, tmp_path):
    """A controller that is off reports joints of zero, which must never become the target."""
    obstacles = {
        "powered_off": "release its brakes",
        "registers_in_use": "EtherNet/IP",
        "local_control": "Remote Control",
    }
    cell.switch(gripper_inactive=True, **dict.fromkeys(obstacles, True))
    before = cell.look()["positions"][:6]
    with started(cell, tmp_path, calibration="") as pilot:
        assert not pilot.arm.joints.any()
        assert "release its brakes" in pilot.arm.stop.text
        for fault, words in obstacles.items():
            done, message = pilot.client.trigger(topics.RESET)
            assert not done
            assert words in message
            assert (facts(cell)["uploads"], facts(cell)["gripper_activations"]) == (0, 0)
            cell.switch(**{fault: False})
            pilot.fresh(0.2)
        assert "sweeps them" in pilot.client.trigger(topics.RESET)[1]
        assert pilot.client.trigger(topics.RESET) == (True, "Reset.")
        assert (facts(cell)["tares"], facts(cell)["gripper_activations"]) == (1, 1)
        assert pilot.fresh(0.3).stop is None
        np.testing.assert_allclose(pilot.arm.joints, before, atol=1e-3)

        # Without a calibration the supervisor refuses tasks, but the arm serves `leap calibrate`.
        pilot.until(lambda _: "leap calibrate" in pilot.details["arm"]["message"], "the advice")
        pilot.begin()
        pilot.sweep(0.09)
        pilot.until(lambda arm: np.abs(arm.joints - before).max() > 0.02, "motion")
    assert (facts(cell)["program"], facts(cell)["watchdog_stops"]) == ("STOPPED", 0)


def test_the_upper_registers_work_beside_a_fieldbus_with_the_modbus_gripper(tmp_path):
    parameters = {"upper_registers": True, "gripper.transport": "modbus_tcp"}
    with (
        Emulators(faults=Faults(registers_in_use=True)) as cell,
        started(cell, tmp_path, **parameters) as pilot,
    ):
        before = pilot.arm
        pilot.begin()
        pilot.closing = True
        pilot.sweep(0.09)
        arm = pilot.until(lambda arm: arm.stop or arm.gripper_opening < 0.01, "the fingers")
        assert arm.stop is None
        pilot.until(lambda arm: np.abs(arm.joints - before.joints).max() > 0.02, "motion")


@pytest.mark.parametrize(
    ("wrong", "words"),
    [({"dryrun": True}, "nearest is dry_run"), ({"files": ()}, "tool_speed: Field required")],
)
def test_a_wrong_parameter_ends_the_node_before_it_connects(tmp_path, wrong, words):
    cell = SimpleNamespace(address=free_address())
    with socket.create_server((cell.address, RTDE_PORT)) as controller:
        with pytest.raises(InputError, match=words), started(cell, tmp_path, **wrong):
            pass
        assert select.select([controller], [], [], 0)[0] == []
