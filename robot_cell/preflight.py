"""Read-only checks of the arm and the gripper. They start no program and move nothing."""

import socket
import struct
from contextlib import closing
from dataclasses import dataclass
from io import BufferedRWPair

from robot_cell.hardware import robotiq
from robot_cell.hardware import ur_protocol as ur
from robot_cell.hardware.settings import GripperSettings
from robot_cell.hardware.ur_protocol import Trouble

_TIMEOUT = 3.0  # s


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    fix: str = ""


def check_arm(robot_ip: str, *, upper_registers: bool = False) -> list[Check]:
    try:
        with (
            socket.create_connection((robot_ip, ur.RTDE_PORT), _TIMEOUT) as link,
            link.makefile("rwb") as rtde,
        ):
            _ask(rtde, b"V", struct.pack(">H", 2))
            checks = [_version(rtde), _registers(rtde, upper_registers), _safety(rtde)]
    except (OSError, struct.error) as error:
        return [Check("controller", False, *unreachable(robot_ip, error))]
    return [*checks, _remote_control(robot_ip)]


def check_gripper(robot_ip: str, settings: GripperSettings | None = None) -> list[Check]:
    settings = settings or GripperSettings()
    try:
        with closing(robotiq.connect(robot_ip, settings)) as transport:
            trouble = transport.read().trouble
    except OSError as error:
        trouble = robotiq.unreachable(settings, error)
    return [_check("gripper", f"Activated, over {settings.transport}.", trouble)]


def unreachable(robot_ip: str, error: Exception) -> Trouble:
    return Trouble(
        f"No UR controller answers at {robot_ip} ({error}).",
        "Check robot_ip and the cable, and that RTDE is enabled under Settings > Security.",
    )


def _check(name: str, all_well: str, trouble: Trouble | None) -> Check:
    return Check(name, False, *trouble) if trouble else Check(name, True, all_well)


def _version(rtde: BufferedRWPair) -> Check:
    major, minor, patch, _ = struct.unpack(">4I", _ask(rtde, b"v"))
    found = f"PolyScope {major}.{minor}.{patch}."
    trouble = Trouble(found, "Use an e-Series controller with PolyScope 5, from 5.6 on.")
    return _check("controller", found, None if major == 5 and minor >= 6 else trouble)


def _registers(rtde: BufferedRWPair, upper: bool) -> Check:
    """Claims the registers until we disconnect, and writes to none."""
    first = ur.UPPER_REGISTERS if upper else 0
    names = [f"input_int_register_{first + i}" for i in range(8)]
    names += [f"input_double_register_{first + i}" for i in range(18)]
    trouble = Trouble(
        "The RTDE input registers are in use.",
        "End any other driver (`leap up` is one), and disable EtherNet/IP, PROFINET and MODBUS "
        f"under Installation > Fieldbus; or set upper_registers to {str(not upper).lower()}.",
    )
    in_use = b"IN_USE" in _ask(rtde, b"I", ",".join(names).encode())
    return _check("registers", "The RTDE input registers are free.", trouble if in_use else None)


def _safety(rtde: BufferedRWPair) -> Check:
    _ask(rtde, b"O", struct.pack(">d", 125.0) + b"safety_status_bits,robot_mode")
    _ask(rtde, b"S")
    trouble = ur.find_trouble(*struct.unpack(">xIi", _await(rtde, b"U")))
    return _check("safety state", "The arm is on, and nothing stops it.", trouble)


def _remote_control(robot_ip: str) -> Check:
    try:
        with ur.dashboard(robot_ip) as dashboard:
            remote = dashboard.isInRemoteControl()
    except RuntimeError as error:
        fix = "Enable the dashboard server under Settings > Security."
        return Check("remote control", False, f"The dashboard does not answer ({error}).", fix)
    trouble = Trouble(
        "The pendant is in local control.",
        "Enable Settings > System > Remote Control, and choose it at the pendant's top right.",
    )
    return _check("remote control", "Remote control is on.", None if remote else trouble)


def _ask(rtde: BufferedRWPair, kind: bytes, payload: bytes = b"") -> bytes:
    rtde.write(ur.packet(kind, payload))
    rtde.flush()
    return _await(rtde, kind)


def _await(rtde: BufferedRWPair, wanted: bytes) -> bytes:
    for _ in range(20):  # log messages may come first
        size, kind = ur.HEADER.unpack(rtde.read(ur.HEADER.size))
        payload = rtde.read(max(0, size - ur.HEADER.size))
        if kind == wanted:
            return payload
    raise OSError("it does not speak RTDE")
