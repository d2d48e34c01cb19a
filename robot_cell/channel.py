"""JSON messages between a process and a child that it started, over a private socket pair."""

import json
import select
import signal
import socket
import subprocess
import sys
from typing import Any

import numpy as np

from leap_core.failures import FailureCode, TaskError

Message = dict[str, Any]
_LARGEST = 1 << 17  # bytes


class Channel:
    """Sending never waits: it raises `OSError` if the other end is gone or has stopped reading."""

    def __init__(self, end: socket.socket) -> None:
        end.setblocking(False)
        self.socket = end
        self._poller = select.poll()
        self._poller.register(end, select.POLLIN)

    def send(self, kind: str, **fields: Any) -> None:
        self.socket.send(json.dumps(fields | {"kind": kind}, default=_encode).encode())

    def receive(self, timeout: float = 0.0) -> Message | None:
        """None if nothing comes in time; `EOFError` once the other end is gone."""
        if not self._poller.poll(1000 * timeout):
            return None
        try:
            data = self.socket.recv(_LARGEST)
        except ConnectionResetError:
            # Linux reports our unread messages before it hands over the other end's last words.
            return self.receive()
        if not data:
            raise EOFError
        message: Message = json.loads(data, object_hook=_decode)
        return message


class Child(Channel):
    """Runs a module, which calls `parent_channel` and ends when that channel closes."""

    def __init__(self, module: str, **setup: Any) -> None:
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        super().__init__(ours)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", module, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # standard output may be reserved for JSON
            )
        self.send("setup", **setup)

    def end(self, grace: float) -> None:
        self.socket.close()
        try:
            self.process.wait(grace)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def parent_channel() -> tuple[Channel, Message]:
    """The child's end, and its setup."""
    # Ctrl-C reaches the whole process group, and the parent decides in what order things end.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    channel = Channel(socket.socket(fileno=int(sys.argv[1])))
    return channel, channel.receive(60.0) or sys.exit("The parent sent no setup.")


def _encode(value: object) -> object:
    if isinstance(value, np.ndarray):
        return {"array": value.ravel().tolist(), "shape": value.shape, "flags": value.dtype == bool}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, TaskError):
        return {"failure": int(value.code), "text": value.text}
    return vars(value)


def _decode(fields: Message) -> object:
    if "array" in fields:
        return np.array(fields["array"], bool if fields["flags"] else float).reshape(
            fields["shape"]
        )
    if "failure" in fields:
        return TaskError(FailureCode(fields["failure"]), fields["text"])
    return fields
