"""Our end of the bridge to LIBERO: data only, and every answer has a deadline."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from leap_core.failures import FailureCode, InputError, TaskError

PYTHON_VARIABLE = "LEAP_LIBERO_PYTHON"
LOAD_TIMEOUT = 600.0  # s; the first may download the assets
_TIMEOUT = 20.0  # s
_LARGEST = 1 << 25  # bytes


class Link:
    def __init__(self, python: str, *, quiet: bool = False) -> None:
        program = python and shutil.which(Path(python).expanduser())
        if not program:
            given = f"{python} is no program" if python else "LIBERO runs in its own environment"
            raise InputError(f"{given}; name its Python with --libero-python or {PYTHON_VARIABLE}")
        self._socket, theirs = socket.socketpair()
        self._unread = bytearray()
        with theirs:
            self._process = subprocess.Popen(
                [program, Path(__file__).with_name("bridge.py"), str(theirs.fileno())],
                env=_foreign_environment(),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL if quiet else 2,  # ours may be reserved for JSON
                stderr=subprocess.DEVNULL if quiet else 2,
            )

    def ask(self, kind: str, timeout: float = _TIMEOUT, **fields: Any) -> dict[str, Any]:
        """The answer, with the bytes that follow it as `payload`."""
        deadline = time.monotonic() + timeout
        try:
            self._socket.sendall(json.dumps(fields | {"kind": kind}).encode() + b"\n")
            while (end := self._unread.find(b"\n")) < 0:
                self._receive(deadline)
            answer: dict[str, Any] = json.loads(self._unread[:end])
            while len(self._unread) <= end + answer["bytes"]:
                self._receive(deadline)
        except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
            self.close()  # a late answer would be taken for the next question's
            silent = isinstance(error, TimeoutError)
            what = f"gave no answer in {timeout:g} s" if silent else "ended, or is not Python"
            raise TaskError(FailureCode.HARDWARE_FAULT, f"LIBERO's process {what}.") from error
        answer["payload"], self._unread = bytes(self._unread[end + 1 :]), bytearray()
        if "error" in answer:
            raise TaskError(FailureCode.HARDWARE_FAULT, f"LIBERO raised {answer['error']}")
        return answer

    def close(self) -> None:
        self._socket.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1.0)
        self._process.kill()
        self._process.wait()

    def _receive(self, deadline: float) -> None:
        self._socket.settimeout(max(1e-3, deadline - time.monotonic()))
        data = self._socket.recv(1 << 20)
        if not data or len(self._unread) > _LARGEST:
            raise EOFError
        self._unread += data


def _foreign_environment() -> dict[str, str]:
    """Without the paths that lead another Python to our packages and ROS's libraries."""
    variables = dict(os.environ)
    variables.pop("_ROS_WHEELS_BOOTSTRAP_COMPLETE", None)
    ours = [sys.prefix, *filter(None, variables.get("AMENT_PREFIX_PATH", "").split(os.pathsep))]
    for name in ("LD_LIBRARY_PATH", "PYTHONPATH"):
        paths = filter(None, variables.pop(name, "").split(os.pathsep))
        if kept := [path for path in paths if not any(map(Path(path).is_relative_to, ours))]:
            variables[name] = os.pathsep.join(kept)
    return variables
