"""A Robotiq 2F-85, behind its URCap's socket and behind Modbus RTU over TCP."""

import struct

from leap_core.values import STROKE
from robot_cell.controller import Reading
from robot_cell.hardware import robotiq
from robot_cell.hardware.settings import GripperSettings
from robot_cell.mock.faults import Switchboard
from robot_cell.mock.ur_ports import Port

_SWEEP_TIME = 1.5  # s: it closes, then opens
_ECHO_DELAY = 0.01  # s until a request takes effect
_CLOSED = GripperSettings().closed_position
_FIRST_MAJOR_FAULT = 10
_READ, _WRITE = 4, 16  # Modbus functions


class Robotiq:
    """Its fingers know only open and closed, as the simulator's do."""

    def __init__(self, board: Switchboard) -> None:
        self.board = board
        self.activations = 0
        self.requests = {"ACT": 1, "GTO": 0, "POS": 0}
        self.status = {"STA": robotiq.ACTIVE, "FLT": 0, "PRE": 0, "OBJ": robotiq.ARRIVED, "POS": 0}
        self._sweep_left = self._echo_in = 0.0

    def write(self, **values: int) -> None:
        faults = self.board.faults
        if values.get("ACT") == 0:
            major = faults.gripper_fault >= _FIRST_MAJOR_FAULT
            self.board.switch(gripper_inactive=True, **({"gripper_fault": 0} if major else {}))
            self.status["STA"] = 0
        elif values.get("ACT") == 1 and self.requests["ACT"] == 0:
            self.board.switch(gripper_inactive=False)
            self.activations += 1
            self._sweep_left, self.status["STA"], self.requests["POS"] = _SWEEP_TIME, 1, 0
        self.requests |= values
        self._echo_in = _ECHO_DELAY

    def step(self, duration: float, reading: Reading) -> bool | None:
        """Advance, and return whether the fingers close; None leaves them."""
        faults, status = self.board.faults, self.status
        self._sweep_left -= duration
        self._echo_in -= duration
        if self._echo_in <= 0:
            status["PRE"] = self.requests["POS"]
        status["STA"] = 0 if faults.gripper_inactive else 1 if self._sweep_left > 0 else 3
        status["FLT"] = faults.gripper_fault
        status["POS"] = round(_CLOSED * (1 - reading.gripper_opening / STROKE))
        closing = status["PRE"] > _CLOSED // 2
        arrived = abs(status["POS"] - _CLOSED * closing) < 8
        status["OBJ"] = robotiq.ARRIVED if arrived else robotiq.MOVING
        if closing and reading.holding:
            status["OBJ"] = robotiq.CLOSED_ON_OBJECT
        if self._sweep_left > 0:
            return self._sweep_left > _SWEEP_TIME / 2
        working = status["STA"] == robotiq.ACTIVE and not (status["FLT"] or faults.emergency_stop)
        return closing if working and self.requests["GTO"] else None


class UrCapPort(Port):
    def __init__(self, gripper: Robotiq) -> None:
        self._gripper = gripper

    def answer(self, request: bytes) -> bytes:
        faults = self._gripper.board.faults
        verb, *words = request.decode().split()
        if faults.gripper_silent:
            return b""
        if verb == "SET":
            self._gripper.write(**dict(zip(words[::2], map(int, words[1::2]), strict=True)))
            return b"ack"
        value = (self._gripper.requests | self._gripper.status).get(words[0], "?")
        return f"{words[0]} {'?' if faults.emergency_stop else value}\n".encode()


class ModbusPort(Port):
    def __init__(self, gripper: Robotiq) -> None:
        self._gripper = gripper

    def measure(self, data: bytes) -> int:
        return 0 if len(data) < 8 else 9 + data[6] if data[1] == _WRITE else 8

    def answer(self, request: bytes) -> bytes:
        faults = self._gripper.board.faults
        if faults.gripper_silent or faults.emergency_stop or request != _signed(request[:-2]):
            return b""
        function, address, count = struct.unpack_from(">xBHH", request)
        if (function, address) == (_READ, 2000):
            status, requests = self._gripper.status, self._gripper.requests
            flags = status["OBJ"] << 6 | status["STA"] << 4 | requests["GTO"] << 3 | requests["ACT"]
            data = bytes([flags, 0, status["FLT"], status["PRE"], status["POS"], 0])[: 2 * count]
            return _signed(request[:2] + bytes([len(data)]) + data)
        if (function, address) == (_WRITE, 1000):
            values = dict(zip(("POS", "SPE", "FOR"), request[10:-2], strict=False))
            self._gripper.write(ACT=request[7] & 1, GTO=request[7] >> 3 & 1, **values)
            return _signed(request[:6])
        return _signed(bytes([request[0], function | 0x80, 1]))  # illegal function


def _signed(frame: bytes) -> bytes:
    """With Modbus's CRC. pymodbus has it only in a module that moves between releases."""
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
    return frame + crc.to_bytes(2, "little")
