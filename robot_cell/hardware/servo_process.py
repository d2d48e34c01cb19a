"""The 500 Hz loop, in a process without rclpy, whose executors cannot keep such a rate."""

import gc
import os
import signal
import socket
import time
import traceback
from contextlib import suppress
from typing import NoReturn

from leap_core.failures import FailureCode, TaskError
from leap_core.values import Chunk
from robot_cell.channel import Channel, Message, parent_channel
from robot_cell.hardware.servo import Servo
from robot_cell.hardware.settings import UrSettings
from robot_cell.hardware.ur_link import CYCLE, LinkLost, UrLink, fault
from robot_cell.hardware.ur_protocol import RTDE_PORT
from robot_cell.limits import Limits
from robot_cell.preflight import unreachable

_REPORT_PERIOD = 0.02  # s
_RETRY_PERIOD = 0.5  # s
# Several of ur_rtde's calls can wait for ever, some with the GIL held. An alarm ends the process.
_CALL_DEADLINE, _COMPILE_DEADLINE = 12, 120  # s
_NODE_LOST = TaskError(FailureCode.NODE_LOST, "The arm's node went silent.")


class ServoLoop:
    def __init__(self, channel: Channel, servo: Servo, node_timeout: float) -> None:
        self._channel = channel
        self._servo = servo
        self._node_timeout = node_timeout
        self._heard = self._reported = time.monotonic()
        self._orphaned = False

    def run(self) -> None:
        """Returns once the node has gone and the arm stands still."""
        controller, due = self._servo.controller, time.monotonic()
        while not self._orphaned or controller.moving:
            time.sleep(max(0.0, due - time.monotonic()))
            # A late cycle is not made up for, as that would be a burst of speed.
            due = max(due, time.monotonic() - CYCLE / 8) + CYCLE
            self._servo.cycle()
            if time.monotonic() - self._reported > _REPORT_PERIOD:
                self.report()
            try:
                self._listen(until=due - CYCLE / 2)
            except EOFError:
                self._orphaned = True
            if self._orphaned or (
                controller.task_id and time.monotonic() - self._heard > self._node_timeout
            ):
                self._stop(_NODE_LOST)

    def report(self) -> None:
        signal.alarm(_CALL_DEADLINE)
        self._reported = time.monotonic()
        _tell(self._channel, "report", report=self._servo.report())
        self._servo.periods = []

    def _listen(self, until: float) -> None:
        while message := self._channel.receive():
            self._obey(message)
            self._heard = time.monotonic()
            if self._heard > until:
                return

    def _obey(self, message: Message) -> None:
        match message["kind"]:
            case "chunk":
                self._servo.submit(Chunk(**message["chunk"]))
            case "allow":
                self._servo.allow(message["task_id"])
            case "stop":
                self._stop(message["reason"])
            case "reset" | "freedrive":
                refusal = self._try(message)
                self.report()
                _tell(self._channel, "answer", number=message["number"], refusal=refusal)

    def _stop(self, reason: TaskError) -> None:
        with suppress(TaskError):  # if freedrive will not end, the program is ended
            self._servo.stop(reason)

    def _try(self, request: Message) -> TaskError | None:
        try:
            if request["kind"] == "reset":
                self._servo.reset(unlock=True, tare=request["tare"])
            else:
                self._servo.set_freedrive(request["on"])
        except LinkLost:
            raise
        except TaskError as error:
            return error
        return None


def _tell(channel: Channel, kind: str, **fields: object) -> None:
    with suppress(OSError):  # a node that does not read is found out by its silence
        channel.send(kind, **fields)


def _connect(channel: Channel, settings: UrSettings) -> UrLink:
    while True:
        signal.alarm(_CALL_DEADLINE)
        try:
            socket.create_connection((settings.robot_ip, RTDE_PORT), 2.0).close()
            return UrLink(settings)
        except (OSError, RuntimeError) as error:
            _tell(channel, "waiting", reason=fault(unreachable(settings.robot_ip, error)))
            time.sleep(_RETRY_PERIOD)
            channel.receive()  # raises once the node has gone


def _end() -> NoReturn:
    """Without ur_rtde's destructors, which wait on the link while its threads reconnect."""
    os._exit(0)


def _serve(channel: Channel, setup: Message) -> None:
    settings = UrSettings(**setup["settings"])
    deadline = time.monotonic() + settings.connect_timeout
    link = _connect(channel, settings)
    latched = setup["latched"]
    if time.monotonic() > deadline:
        latched = latched or fault("The controller answered late, so we did not take it over.")
    signal.alarm(_COMPILE_DEADLINE)
    servo = Servo(settings, Limits(**setup["limits"]), link)
    gc.collect()
    gc.freeze()  # a full collection takes longer than the watchdog waits
    signal.alarm(_CALL_DEADLINE)
    if latched:
        servo.stop(latched)
    else:
        with suppress(TaskError):  # it latches its own failure
            servo.reset(unlock=False, tare=True)
    try:
        ServoLoop(channel, servo, setup["node_timeout"]).run()
    except LinkLost as error:
        _tell(channel, "waiting", reason=error)
    else:
        link.close()
    _end()


if __name__ == "__main__":
    try:
        _serve(*parent_channel())
    except EOFError:
        pass
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        _end()
