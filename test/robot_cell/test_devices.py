"""The preflight checks and the gripper's driver, against the emulators."""

import socket
import sys
import time
from contextlib import closing

import pytest
from pydantic import ValidationError

from leap_core.failures import InputError, TaskError
from robot_cell.hardware import robotiq
from robot_cell.hardware.gripper import Gripper
from robot_cell.hardware.settings import GripperSettings
from robot_cell.mock.emulators import Emulators, free_address
from robot_cell.mock.faults import Faults
from robot_cell.preflight import check_arm, check_gripper


def wait_for(condition, timeout=30.0):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def emulators():
    with Emulators() as running:
        yield running


@pytest.fixture
def cell(emulators):
    yield emulators
    emulators.switch(**Faults().model_dump())


@pytest.fixture(params=["urcap", "modbus_tcp", "modbus_serial"])
def settings(request, cell):
    # pyserial reaches the emulator's Modbus port as if it were a serial one.
    device = f"socket://{cell.address}:{robotiq.MODBUS_PORT}"
    return GripperSettings(transport=request.param, device=device, timeout=10.0)


def facts(cell):
    return cell.look()["facts"]


def failures(checks):
    return {check.name: f"{check.detail} {check.fix}" for check in checks if not check.ok}


def test_a_healthy_cell_passes_and_is_left_alone(cell, settings):
    before = facts(cell)
    checks = check_arm(cell.address) + check_gripper(cell.address, settings)
    assert len(checks) == 5
    assert not failures(checks)
    assert facts(cell) == before


@pytest.mark.parametrize(
    ("fault", "name", "words"),
    [
        ("local_control", "remote control", "Remote Control"),
        ("registers_in_use", "registers", "EtherNet/IP"),
        ("protective_stop", "safety state", "protective stop"),
        ("safeguard_stop", "safety state", "safeguard"),
        ("emergency_stop", "safety state", "emergency stop"),
        ("powered_off", "safety state", "release its brakes"),
        ("silent_link", "controller", "Check robot_ip"),
    ],
)
def test_each_fault_of_the_arm_is_named_with_its_fix(cell, fault, name, words):
    cell.switch(**{fault: True})
    found = failures(check_arm(cell.address))
    assert list(found) == [name]
    assert words in found[name]
    assert facts(cell)["uploads"] == 0


def test_the_upper_registers_avoid_a_fieldbus(cell):
    cell.switch(registers_in_use=True)
    assert not failures(check_arm(cell.address, upper_registers=True))


def test_nothing_at_the_address_is_reported_with_the_competing_urcap():
    address = free_address()
    assert "Check robot_ip" in failures(check_arm(address))["controller"]
    assert "remove the RS485 URCap" in failures(check_gripper(address))["gripper"]
    modbus = check_gripper(address, GripperSettings(transport="modbus_tcp"))
    assert "remove Robotiq's" in failures(modbus)["gripper"]


def test_a_check_never_activates_the_gripper(cell, settings):
    before = facts(cell)["gripper_activations"]
    cell.switch(gripper_inactive=True)
    wait_for(lambda: "not activated" in str(failures(check_gripper(cell.address, settings))))
    assert facts(cell)["gripper_activations"] == before


def test_the_gripper_is_activated_only_when_it_needs_it(cell, settings, monkeypatch):
    # On a busy machine the emulated sweep is slower than the clock.
    monkeypatch.setattr("robot_cell.hardware.gripper._ACTIVATION_TIME", 60.0)
    before = facts(cell)["gripper_activations"]
    with closing(Gripper(cell.address, settings)) as gripper:
        wait_for(lambda: not gripper.trouble)
        gripper.recover()
        gripper.command(True)
        wait_for(lambda: gripper.fingers.opening < 0.003)
        assert gripper.fingers.closing
        assert not gripper.fingers.holding
        assert facts(cell)["gripper_activations"] == before

        cell.switch(gripper_fault=14)
        wait_for(lambda: "drew too much current" in gripper.trouble)
        gripper.command(None)
        with pytest.raises(TaskError, match="Take everything out of the fingers"):
            gripper.recover()
        assert facts(cell)["gripper_activations"] == before
        gripper.recover()
        assert facts(cell)["gripper_activations"] == before + 1
        wait_for(lambda: gripper.fingers.opening > 0.07)


def test_a_hot_gripper_is_left_to_cool(cell):
    before = facts(cell)["gripper_activations"]
    cell.switch(gripper_fault=8)
    with closing(Gripper(cell.address, GripperSettings(timeout=10.0))) as gripper:
        wait_for(lambda: "too hot" in gripper.trouble)
        with pytest.raises(TaskError, match="Let it cool"):
            gripper.recover()
    assert facts(cell)["gripper_activations"] == before


def test_a_release_asked_for_in_an_emergency_stop_is_not_sent_after_it(cell):
    with closing(Gripper(cell.address, GripperSettings(timeout=10.0))) as gripper:
        wait_for(lambda: not gripper.trouble)
        gripper.command(True)
        wait_for(lambda: gripper.fingers.opening < 0.003)
        cell.switch(emergency_stop=True)
        wait_for(lambda: "emergency stop" in gripper.trouble)
        gripper.command(False)
        cell.switch(emergency_stop=False)
        wait_for(lambda: not gripper.trouble)
        assert facts(cell)["gripper_request"] == 255


def test_a_detection_counts_only_once_the_request_is_echoed():
    address = free_address()
    with (
        socket.create_server((address, robotiq.URCAP_PORT)) as server,
        closing(Gripper(address, GripperSettings(timeout=10.0))) as gripper,
    ):
        server.settimeout(30)
        link, _ = server.accept()
        link.settimeout(30)
        values = {"STA": 3, "FLT": "00", "PRE": 200, "OBJ": 2, "POS": 115}
        with link, link.makefile("r") as requests:

            def serve(lines):
                for _ in range(lines):
                    verb, name, *_ = requests.readline().split()
                    link.sendall(b"ack" if verb == "SET" else f"{name} {values[name]}\n".encode())

            serve(10)
            gripper.command(True)
            serve(21)
            assert not gripper.fingers.holding
            values["PRE"] = 255
            serve(15)
            assert gripper.fingers.holding
            assert gripper.fingers.opening == pytest.approx(0.0425)


def test_serial_ports_are_never_searched():
    with pytest.raises(ValidationError, match="needs the device"):
        GripperSettings(transport="modbus_serial")


def test_the_emulators_listen_on_loopback_only():
    with pytest.raises(InputError, match=r"127\.x"):
        Emulators(address="192.0.2.1")


def test_without_ur_rtde_the_check_says_how_to_compile_it(cell, monkeypatch):
    monkeypatch.setitem(sys.modules, "dashboard_client", None)
    with pytest.raises(InputError, match="make ur-rtde VENV="):
        check_arm(cell.address)
