"""The controller's RTDE, dashboard and script ports."""

import asyncio
import re
import struct
from collections.abc import Mapping, Sequence

from robot_cell.hardware import ur_protocol as ur
from robot_cell.mock.faults import Switchboard
from robot_cell.mock.ur_controller import UrController

_FORMATS = {"DOUBLE": "d", "VECTOR6D": "6d", "INT32": "i", "UINT32": "I"}
_TYPES = ur.OUTPUTS | {
    "actual_qd": "VECTOR6D",
    "external_force_torque": "VECTOR6D",
    "robot_status_bits": "UINT32",
}
_REGISTER = re.compile(r"(?:in|out)put_(int|double)_register_(\d+)")


class Port(asyncio.Protocol):
    """One connection, cut into the requests of its protocol."""

    transport: asyncio.WriteTransport
    _unread = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.WriteTransport)
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self._unread += data
        while 0 < (size := self.measure(self._unread)) <= len(self._unread):
            request, self._unread = self._unread[:size], self._unread[size:]
            self.transport.write(self.answer(request))

    def measure(self, data: bytes) -> int:
        """The length of the first request, or 0 if that is not known yet. By default, a line."""
        return data.find(b"\n") + 1

    def answer(self, request: bytes) -> bytes:
        raise NotImplementedError


class DashboardPort(Port):
    def __init__(self, controller: UrController) -> None:
        self._controller = controller

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.transport.write(b"Connected: Universal Robots Dashboard Server\n")

    def answer(self, request: bytes) -> bytes:
        return f"{self._controller.dashboard(request.decode().strip())}\n".encode()


class ScriptPort(Port):
    """Takes any program for ur_rtde's control script."""

    def __init__(self, controller: UrController) -> None:
        self._controller = controller

    def measure(self, data: bytes) -> int:
        end = re.search(rb"\nend\n", data)
        return end.end() if end else 0

    def answer(self, request: bytes) -> bytes:
        self._controller.upload()
        return b""


class RtdePort(Port):
    def __init__(self, controller: UrController, board: Switchboard, clients: set["RtdePort"]):
        self._controller = controller
        self._board = board
        self._clients = clients
        self._claimed: set[str] = set()
        self._inputs: list[struct.Struct] = []
        self._outputs: list[str] = []
        self._output_format = struct.Struct("")
        self._started = False
        clients.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._clients.discard(self)

    def measure(self, data: bytes) -> int:
        return int(ur.HEADER.unpack_from(data)[0]) if len(data) >= ur.HEADER.size else 0

    def answer(self, request: bytes) -> bytes:
        kind, payload = request[2:3], request[3:]
        if self._board.faults.silent_link:
            return b""
        match kind:
            case b"U":
                command, *values = self._inputs[payload[0] - 1].unpack(payload[1:])
                self._controller.write(command, values)
                return b""
            case b"v":
                return ur.packet(kind, struct.pack(">4I", 5, 11, 0, 0))
            case b"I":
                return ur.packet(kind, self._set_up_inputs(_names(payload)))
            case b"O":
                self._outputs = _names(payload[8:])
                self._output_format, types = _describe(self._outputs)
                return ur.packet(kind, b"\1" + types)
            case b"S" | b"P":
                self._started = kind == b"S"
        return ur.packet(kind, b"\1")

    def publish(self, outputs: Mapping[str, Sequence[float]]) -> None:
        if self._started and not self.transport.get_write_buffer_size():
            values = [value for name in self._outputs for value in outputs.get(name, (0,))]
            self.transport.write(ur.packet(b"U", b"\1" + self._output_format.pack(*values)))

    def _set_up_inputs(self, names: list[str]) -> bytes:
        taken = {name for other in self._clients - {self} for name in other._claimed}
        if self._board.faults.registers_in_use:
            taken |= {f"input_int_register_{i}" for i in range(ur.UPPER_REGISTERS)}
        if taken.intersection(names):
            return b"\0IN_USE"
        layout, types = _describe(names)
        self._claimed.update(names)
        self._inputs.append(layout)
        return bytes([len(self._inputs)]) + types


def _names(payload: bytes) -> list[str]:
    return payload.decode().rstrip(",").split(",")


def _describe(names: list[str]) -> tuple[struct.Struct, bytes]:
    types = [
        {"int": "INT32", "double": "DOUBLE"}[register[1]]
        if (register := _REGISTER.fullmatch(name))
        else _TYPES.get(name, "NOT_FOUND")
        for name in names
    ]
    layout = struct.Struct(">" + "".join(_FORMATS.get(name, "B") for name in types))
    return layout, ",".join(types).encode()
