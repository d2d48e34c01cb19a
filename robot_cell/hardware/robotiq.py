"""The two ways to a Robotiq 2F-85's registers. Neither moves it unless told to."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from pymodbus.exceptions import ModbusException
from pyrobotiqgripper import (
    GRIPPER_MODE_RTU,
    GRIPPER_MODE_RTU_VIA_TCP,
    RobotiqGripper,
    RobotiqGripperError,
)

from robot_cell.hardware.settings import GripperSettings
from robot_cell.hardware.ur_protocol import Trouble

URCAP_PORT, MODBUS_PORT = 63352, 54321
ACTIVE = 3  # the activation status
MOVING, CLOSED_ON_OBJECT, ARRIVED = 0, 2, 3  # object detection
TOO_HOT = 8
_FAULTS = {
    5: "was told to move before it was activated",
    7: "was told to move before it was activated",
    TOO_HOT: "is too hot",
    10: "has too low a supply voltage",
    11: "is releasing automatically",
    12: "has an internal fault",
    13: "failed to activate",
    14: "drew too much current",
    15: "has released automatically",
}
_WAS_LEFT_ALONE = 9  # a second without a message, which the next message clears
_ACTIVATE = "Take everything out of the fingers: `leap reset` activates it, which sweeps them."


class Registers(NamedTuple):
    activation: int
    fault: int
    request: int  # the echo of the last position asked for: 0 is open and 255 closed
    detection: int
    position: int

    @property
    def trouble(self) -> Trouble | None:
        if self.fault not in (0, _WAS_LEFT_ALONE):
            cause = f"The gripper {_FAULTS.get(self.fault, 'has a fault')} (fault {self.fault})."
            return Trouble(cause, "Let it cool." if self.fault == TOO_HOT else _ACTIVATE)
        if self.activation != ACTIVE:
            return Trouble("The gripper is not activated.", _ACTIVATE)
        return None


class Transport(Protocol):
    """Every call ends within seconds, and raises `OSError` if it fails."""

    def read(self) -> Registers: ...

    def move(self, position: int, speed: int, force: int) -> None: ...

    def activate(self) -> None:
        """Clear its faults and start the sweep of the fingers."""

    def close(self) -> None: ...


def connect(robot_ip: str, settings: GripperSettings) -> Transport:
    if settings.transport == "urcap":
        return _UrCap(robot_ip, settings.timeout)
    return _Modbus(robot_ip, settings)


def unreachable(settings: GripperSettings, error: OSError) -> Trouble:
    fixes = {
        "urcap": "Install Robotiq's URCap and remove the RS485 URCap, which competes for the line.",
        "modbus_tcp": "Install the RS485 URCap and remove Robotiq's, which competes for the line.",
        "modbus_serial": f"Check the cable, the 24 V supply and your access to {settings.device}.",
    }
    if isinstance(error, _ValuesUnknown):
        cause = 'The gripper answers "?", as it does in an emergency stop.'
        return Trouble(cause, "Release the emergency stop and power the arm on.")
    cause = f"The gripper does not answer over {settings.transport} ({error})."
    return Trouble(cause, fixes[settings.transport])


class _ValuesUnknown(OSError):
    pass


class _UrCap:
    # The echo is read before the detection, so that the detection is never the older of the two.
    _NAMES = ("STA", "FLT", "PRE", "OBJ", "POS")

    def __init__(self, robot_ip: str, timeout: float) -> None:
        self._socket = socket.create_connection((robot_ip, URCAP_PORT), timeout)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb")

    def read(self) -> Registers:
        self._socket.sendall("".join(f"GET {name}\n" for name in self._NAMES).encode())
        return Registers(*map(self._value, self._NAMES))

    def move(self, position: int, speed: int, force: int) -> None:
        self._set(f"POS {position} SPE {speed} FOR {force} GTO 1")

    def activate(self) -> None:
        self._set("ACT 0 ATR 0 GTO 0")
        # Activation needs a rising edge, so the gripper must have seen the fall.
        if not any(self.read().activation == 0 for _ in range(2000)):
            raise OSError("it did not reset")
        self._set("ACT 1")

    def close(self) -> None:
        self._replies.close()
        self._socket.close()

    def _value(self, name: str) -> int:
        line = self._replies.readline(64).decode(errors="replace").strip()
        value = line.removeprefix(f"{name} ")
        if value.startswith("?"):
            raise _ValuesUnknown
        if value == line or not value.isdecimal() or int(value) > 255:
            raise OSError(f"it said {line!r} to GET {name}")
        return int(value)

    def _set(self, assignments: str) -> None:
        self._socket.sendall(f"SET {assignments}\n".encode())
        if (reply := self._replies.read(3)) != b"ack":  # with no newline
            raise OSError(f"it said {reply!r} to SET {assignments}")


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except (RobotiqGripperError, ModbusException) as error:
        raise OSError(str(error)) from error


class _Modbus:
    def __init__(self, robot_ip: str, settings: GripperSettings) -> None:
        serial = settings.transport == "modbus_serial"
        with _as_os_errors():
            self._gripper = RobotiqGripper(
                com_port=settings.device,
                connection_type=GRIPPER_MODE_RTU if serial else GRIPPER_MODE_RTU_VIA_TCP,
                tcp_host=robot_ip,
                tcp_port=MODBUS_PORT,
            )

    def read(self) -> Registers:
        with _as_os_errors():
            self._gripper.readStatus(raiseOnFault=False)
        status = self._gripper.status(refreshStatus=False)
        return Registers(*(int(status[name]) for name in ("gSTA", "gFLT", "gPR", "gOBJ", "gPO")))

    def move(self, position: int, speed: int, force: int) -> None:
        with _as_os_errors():
            self._gripper.move(position, speed, force, wait=False, readStatus=False, start=True)

    def activate(self) -> None:
        with _as_os_errors():
            self._gripper.activate(start=False)

    def close(self) -> None:
        self._gripper.disconnect()
