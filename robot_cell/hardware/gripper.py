"""Keeps up the talk with the gripper on a thread, so that nothing else waits for it."""

import threading
import time
from contextlib import closing
from typing import NamedTuple

from leap_core.failures import FailureCode, TaskError
from leap_core.values import STROKE
from robot_cell.hardware import robotiq
from robot_cell.hardware.settings import GripperSettings

_POLL_PERIOD = 0.02  # s
_RETRY_PERIOD = 0.2  # s
_ACTIVATION_TIME = 8.0  # s
_OPEN, _CLOSED = 0, 255
_CONFIRM = "Reset once more to confirm."


class Fingers(NamedTuple):
    opening: float = STROKE  # m
    closing: bool = False
    holding: bool = False


class Gripper:
    def __init__(self, robot_ip: str, settings: GripperSettings) -> None:
        self._robot_ip = robot_ip
        self._settings = settings
        self._news = threading.Condition()
        self._wanted: int | None = None
        self._activating = self._warned = False
        self._registers: robotiq.Registers | None = None
        self._heard = time.monotonic()
        self._trouble = "The gripper has not answered yet."
        self._ending = threading.Event()
        self.fingers = Fingers()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def trouble(self) -> str:
        """What is wrong and how to fix it, or "" if nothing is."""
        silent = time.monotonic() - self._heard > self._settings.timeout
        return self._trouble or ("The gripper has gone silent." if silent else "")

    def command(self, closing: bool | None) -> None:
        """None withdraws a command that has not been sent yet, and leaves the fingers alone."""
        self._wanted = None if closing is None or self.trouble else (_OPEN, _CLOSED)[closing]

    def recover(self) -> None:
        """Activate it if nothing less will do. Raises if it is still not ready.

        Activation drops whatever it holds, so the first call only warns.
        """
        with self._news:
            registers = self._registers
            if registers and registers.trouble and registers.fault != robotiq.TOO_HOT:
                if not self._warned:
                    self._warned = True
                    raise TaskError(FailureCode.HARDWARE_FAULT, f"{self.trouble} {_CONFIRM}")
                self._activating = True
                self._news.wait_for(lambda: not self.trouble, _ACTIVATION_TIME)
                self._activating = False
        if trouble := self.trouble:
            raise TaskError(FailureCode.HARDWARE_FAULT, trouble)

    def close(self) -> None:
        self._ending.set()
        self._thread.join(1.0)

    def _run(self) -> None:
        while not self._ending.is_set():
            self._connect()
            self._ending.wait(_RETRY_PERIOD)

    def _connect(self) -> None:
        try:
            with closing(robotiq.connect(self._robot_ip, self._settings)) as transport:
                self._talk(transport)
        except OSError as error:
            self._trouble = str(robotiq.unreachable(self._settings, error))
            self._registers = self._wanted = None

    def _talk(self, transport: robotiq.Transport) -> None:
        sent = None
        while not self._ending.wait(_POLL_PERIOD):
            wanted = self._wanted
            if self._activating:
                self._activating, sent = False, None
                transport.activate()
            elif wanted is not None and wanted != sent:
                transport.move(wanted, self._settings.speed, self._settings.force)
                sent = wanted
            registers = transport.read()
            if wanted is None and sent == registers.request:
                sent = None
            self._take(registers, sent)

    def _take(self, registers: robotiq.Registers, sent: int | None) -> None:
        request = registers.request if sent is None else sent
        self.fingers = Fingers(
            STROKE * max(0.0, 1 - registers.position / self._settings.closed_position),
            closing=request > _CLOSED // 2,
            # Until the request is echoed, the detection is still about the one before.
            holding=registers.request == request
            and registers.detection == robotiq.CLOSED_ON_OBJECT,
        )
        with self._news:
            self._registers, self._heard = registers, time.monotonic()
            self._trouble = str(registers.trouble or "")
            self._warned &= bool(self._trouble)
            self._news.notify_all()
