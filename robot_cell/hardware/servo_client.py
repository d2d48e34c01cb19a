"""Starts the servo process, talks to it, and replaces it when it ends or hangs."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from leap_core.failures import FailureCode, TaskError
from leap_core.values import ArmState, Chunk
from robot_cell.channel import Child, Message
from robot_cell.guard import MAX_WAYPOINTS
from robot_cell.hardware.report import Report
from robot_cell.hardware.settings import UrSettings
from robot_cell.limits import Limits

_ANSWER_TIMEOUT = 13.0  # s, just over the process's own deadline
_START_TIMEOUT = 180.0  # s; the first start compiles the kinematics
_TICK = 0.1  # s
_GONE = "The servo process ended or hung."


class ServoClient:
    """`on_report` is called from a thread. A replacement process only reads until a reset."""

    def __init__(
        self,
        settings: UrSettings,
        limits: Limits,
        timeout: float,
        on_report: Callable[[Report], None],
    ) -> None:
        self._setup = {
            "settings": settings.model_dump(),
            "limits": limits.model_dump(),
            "node_timeout": timeout,
        }
        self._timeout = timeout
        self._on_report = on_report
        self._answers = threading.Condition()
        self._answer: Message = {}
        self._asked = 0
        self._asking = False
        self._tared = False
        self._ending = threading.Event()
        self._stop: TaskError | None = None  # asked for while there was no process to take it
        self._sending = threading.Lock()
        self.last: Report | None = None
        self.absence: TaskError | None = TaskError(FailureCode.NOT_READY, "The arm is starting.")
        self._child = self._start(None)
        self._thread = threading.Thread(target=self._keep, daemon=True)

    def watch(self) -> None:
        """Begin to hand on reports."""
        self._thread.start()

    @property
    def process_id(self) -> int:
        return self._child.process.pid

    def beat(self) -> None:
        self._send("beat")

    def allow(self, task_id: str) -> None:
        self._send("allow", task_id=task_id[:1000])

    def submit(self, chunk: Chunk) -> None:
        kept = slice(MAX_WAYPOINTS + 1)  # fits the channel, and the guard still refuses it
        short = replace(
            chunk,
            task_id=chunk.task_id[:1000],
            waypoints=chunk.waypoints[kept],
            gripper_closing=chunk.gripper_closing[kept],
        )
        self._send("chunk", chunk=short)

    def stop(self, reason: TaskError) -> None:
        with self._sending:
            if self.absence:
                self._stop = self._stop or reason
        self._send("stop", reason=reason)

    def reset(self) -> None:
        # Zeroing the force sensor again could hide the very contact that stopped the arm.
        self._ask("reset", tare=not self._tared)

    def set_freedrive(self, on: bool) -> None:
        self._ask("freedrive", on=on)

    def close(self) -> None:
        """The process brakes the arm and ends its program when the channel closes."""
        self._ending.set()
        self._thread.join()
        self._child.end(grace=4.0 if self.absence is None else 0.5)

    def _start(self, latched: TaskError | None) -> Child:
        return Child("robot_cell.hardware.servo_process", latched=latched, **self._setup)

    def _send(self, kind: str, **fields: Any) -> None:
        with self._sending:
            try:
                if self.absence is None:
                    self._child.send(kind, **fields)
            except OSError:
                self._child.process.kill()  # it would miss a stop too

    def _ask(self, kind: str, **fields: Any) -> None:
        with self._answers:
            self._asked += 1
            self._asking = True
            self._send(kind, number=self._asked, **fields)
            self._answers.wait_for(lambda: self.absence or self._answered, _ANSWER_TIMEOUT)
            self._asking = False
            if not self._answered:
                text = self.absence.text if self.absence else "The servo process did not answer."
                raise TaskError(FailureCode.NOT_READY, f"Not connected yet. {text}")
            if refusal := self._answer["refusal"]:
                raise refusal

    @property
    def _answered(self) -> bool:
        return self._answer.get("number") == self._asked

    def _keep(self) -> None:
        while True:
            with suppress(EOFError):
                self._listen()
                return
            reason = self.last and self.absence
            self._miss(reason or TaskError(FailureCode.HARDWARE_FAULT, _GONE))
            self._child.end(grace=0.0)
            if self._ending.wait(_TICK):
                return
            self._child = self._start(self.last.state.stop if self.last else self.absence)

    def _listen(self) -> None:
        silence = 0.0
        while not self._ending.is_set():
            message = self._child.receive(_TICK)
            # Counted in ticks, so that a pause of this process is not held against the other.
            silence = 0.0 if message or self._asking else silence + _TICK
            if silence > (_START_TIMEOUT if self.absence else self._timeout):
                raise EOFError
            if message is None:
                if self.absence:
                    self._miss(self.absence)
            elif message["kind"] == "waiting":
                self._miss(message["reason"])
            elif message["kind"] == "report":
                self._take(message["report"])
            else:
                with self._answers:
                    self._answer = message
                    self._answers.notify_all()

    def _take(self, fields: Message) -> None:
        fields["state"] = ArmState(**fields["state"])
        self.last = Report(**fields)
        self._tared |= self.last.in_control
        with self._sending:
            self.absence, stop, self._stop = None, self._stop, None
        if stop:
            self.stop(stop)
        self._on_report(self.last)

    def _miss(self, reason: TaskError) -> None:
        """Repeat the last state, stopped. It keeps its stamp, so no new frame pairs with it."""
        with self._answers:
            self.absence = reason
            self._answers.notify_all()
        if self.last:
            stop = self.last.state.stop or reason
            state = replace(self.last.state, task_id="", moving=False, stop=stop)
            self.last = Report(state, None, False, False, 0.0, [])
            self._on_report(self.last)
