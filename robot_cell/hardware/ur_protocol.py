"""What a UR controller says on its ports, and what that means."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum, IntFlag
from typing import Any, NamedTuple

import numpy as np

from robot_cell.hardware.ur_library import load_ur_rtde

DASHBOARD_PORT, SCRIPT_PORT, RTDE_PORT = 29999, 30003, 30004
HEADER = struct.Struct(">Hc")  # the whole packet's length, and its type
UPPER_REGISTERS = 24
POWER_OFF, RUNNING = 3, 7  # robot modes
# A vector in the controller's base frame, times this, is in base_link; and the other way round.
HALF_TURN = np.array([-1.0, -1.0, 1.0])
# The outputs that we read, with their RTDE types.
OUTPUTS = {
    "timestamp": "DOUBLE",
    "actual_q": "VECTOR6D",
    "actual_TCP_force": "VECTOR6D",
    "speed_scaling": "DOUBLE",
    "target_speed_fraction": "DOUBLE",
    "robot_mode": "INT32",
    "runtime_state": "UINT32",
    "safety_status_bits": "UINT32",
}


class Program(IntEnum):
    STOPPED = 1
    PLAYING = 2
    PAUSED = 4


class Safety(IntFlag):
    NORMAL = 1 << 0
    REDUCED = 1 << 1
    PROTECTIVE_STOP = 1 << 2
    RECOVERY = 1 << 3
    SAFEGUARD_STOP = 1 << 4
    EMERGENCY_STOP = 0b111 << 5  # the system's, the robot's, and either
    VIOLATION = 1 << 8
    FAULT = 1 << 9
    STOPPED = 1 << 10


class Trouble(NamedTuple):
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.cause} {self.fix}"


PROTECTIVE_STOP = Trouble(
    "The arm is in a protective stop.", "Remove the cause and wait 5 s; `leap reset` unlocks it."
)
_POWER_ON = "power the arm on and release its brakes at the pendant."
_TROUBLES = {
    Safety.EMERGENCY_STOP: Trouble("The emergency stop is pressed.", f"Release it, {_POWER_ON}"),
    Safety.VIOLATION | Safety.FAULT: Trouble(
        "The safety system reports a violation or a fault.", "Read the pendant's log and restart."
    ),
    Safety.RECOVERY: Trouble(
        "The arm is in recovery mode.", "Move it back within its safety limits at the pendant."
    ),
    Safety.SAFEGUARD_STOP: Trouble("A safeguard stop is active.", "Clear the safeguard."),
    Safety.PROTECTIVE_STOP: PROTECTIVE_STOP,
    Safety.STOPPED: Trouble("The safety system has stopped the arm.", "See the pendant."),
}
_ANY_STOP = sum(map(int, _TROUBLES))


def find_trouble(safety_bits: int, robot_mode: int) -> Trouble | None:
    """Why the controller will not move the arm. Reduced mode only slows it."""
    if safety_bits & _ANY_STOP:
        return next(trouble for bits, trouble in _TROUBLES.items() if safety_bits & bits)
    if robot_mode != RUNNING:
        return Trouble("The arm is off, or its brakes are on.", _POWER_ON.capitalize())
    return None


def packet(kind: bytes, payload: bytes = b"") -> bytes:
    return HEADER.pack(HEADER.size + len(payload), kind) + payload


@contextmanager
def dashboard(robot_ip: str) -> Iterator[Any]:
    """Its calls raise `RuntimeError` on a refusal, or after 2.5 s."""
    client = load_ur_rtde("dashboard_client").DashboardClient(robot_ip)
    client.connect()
    try:
        yield client
    finally:
        client.disconnect()
