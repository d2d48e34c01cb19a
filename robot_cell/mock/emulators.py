"""Starts the emulators, in a process of their own so that nothing here can hold them up."""

import secrets
import socket
from contextlib import suppress
from ipaddress import IPv4Address
from typing import Any

from leap_core.failures import FailureCode, InputError, TaskError
from robot_cell.channel import Child, Message
from robot_cell.hardware.ur_protocol import RTDE_PORT
from robot_cell.mock.faults import Faults
from robot_cell.sim.tasks import find_task

_START_TIMEOUT, _ANSWER_TIMEOUT = 180.0, 30.0  # s


def free_address() -> str:
    """A UR's ports are fixed, so each emulated one needs a loopback address of its own."""
    for _ in range(20):
        address = ".".join(["127", *(str(1 + secrets.randbelow(254)) for _ in range(3))])
        with socket.socket() as probe, suppress(OSError):
            probe.bind((address, RTDE_PORT))
            return address
    raise TaskError(FailureCode.NOT_READY, f"Port {RTDE_PORT} is taken on every loopback address.")


class Emulators:
    """`with Emulators() as cell:` gives a UR controller and a gripper at `cell.address`."""

    def __init__(
        self, task: str = "T1", seed: int = 0, address: str = "", faults: Faults | None = None
    ) -> None:
        self.address = address or free_address()
        if not IPv4Address(self.address).is_loopback:
            raise InputError(f"the emulators listen on 127.x.x.x only, not on {self.address}")
        find_task(task)
        self._child = Child(
            "robot_cell.mock.emulator_process",
            task=task,
            seed=seed,
            address=self.address,
            faults=(faults or Faults()).model_dump(),
        )
        self._ask("look", _START_TIMEOUT)

    def __enter__(self) -> "Emulators":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._child.end(grace=2.0)

    def switch(self, **changes: Any) -> None:
        """Switch the named `Faults` on or off."""
        Faults(**changes)
        self._ask("switch", changes=changes)

    def look(self) -> Message:
        """MuJoCo's `positions` and `speeds` at `stamp`, and `facts` about the devices."""
        return self._ask("look")

    def load(self, task: str, seed: int) -> bool:
        """Lay out a new scene, unless the arm is being servoed."""
        return bool(self._ask("load", task=task, seed=seed)["loaded"])

    def _ask(self, kind: str, timeout: float = _ANSWER_TIMEOUT, **fields: Any) -> Message:
        with suppress(EOFError, OSError):
            self._child.send(kind, **fields)
            if answer := self._child.receive(timeout):
                return answer
        self.close()
        raise TaskError(FailureCode.NODE_LOST, f"The emulators at {self.address} do not answer.")
