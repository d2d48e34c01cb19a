"""ur_rtde, with its quiet failures made loud."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from leap_core.arrays import Floats
from leap_core.failures import FailureCode, TaskError
from robot_cell.controller import Reading
from robot_cell.hardware import ur_protocol as ur
from robot_cell.hardware.settings import UrSettings
from robot_cell.hardware.ur_library import load_ur_rtde
from robot_cell.preflight import check_arm

CYCLE = 0.002  # s
_HESITATION = 0.02  # s without a new state, after which the path waits for one
_SETTLING = 3.0  # s for the controller to do as it is told
_URCAP_PORT = 50002  # unused, but the priority comes after it


class LinkLost(TaskError):
    """ur_rtde would now reconnect and upload its script unasked, so the process must end."""


def fault(text: object) -> TaskError:
    return TaskError(FailureCode.HARDWARE_FAULT, str(text))


class UrLink:
    """Only reads, until `take_control`."""

    def __init__(self, settings: UrSettings) -> None:
        self._settings = settings
        # Given 0, ur_rtde would take priority 90 wherever the kernel allows it.
        self._priority = settings.realtime_priority or -1
        self._receive = load_ur_rtde("rtde_receive").RTDEReceiveInterface(
            settings.robot_ip, 1 / CYCLE, list(ur.OUTPUTS), rt_priority=self._priority
        )
        self._interface = load_ur_rtde().RTDEControlInterface
        self._control: Any = None
        self._halting: threading.Thread | None = None
        self._timestamp = self._age = self._stamp = 0.0
        self._read_at = time.monotonic()
        self.in_control = False
        self.servoing = False

    def read(self) -> Reading:
        """The arm's half of a reading."""
        receive, now = self._receive, time.monotonic()
        # After a lost link the getters go on returning their last values, and raise nothing.
        if (timestamp := receive.getTimestamp()) != self._timestamp:
            self._timestamp, self._age, self._stamp = timestamp, 0.0, time.time()
        else:
            # A pause of this process says nothing about the link.
            self._age += min(now - self._read_at, _HESITATION)
        self._read_at = now
        if self._age > self._settings.state_timeout or not receive.isConnected():
            text = "The controller's state has stopped coming. Check the cable and the controller."
            raise LinkLost(FailureCode.HARDWARE_FAULT, text)
        # The controller's own scaling is zero while no program runs.
        scale = receive.getSpeedScaling() if self.in_control else 1.0
        return Reading(
            stamp=self._stamp,
            joints=np.array(receive.getActualQ()),
            force=ur.HALF_TURN * receive.getActualTCPForce()[:3],
            gripper_opening=0.0,
            holding=False,
            speed_scale=scale * receive.getTargetSpeedFraction() * (self._age <= _HESITATION),
        )

    def check(self) -> None:
        """servoJ returns True in a protective stop, so the state is the only sign of one."""
        if trouble := self._trouble():
            raise fault(trouble)
        if self.in_control and not self._playing():
            raise self._program_ended()

    def servo(self, joints: Floats) -> None:
        settings, self.servoing = self._settings, True
        self._must(
            self._control.servoJ(joints.tolist(), 0, 0, CYCLE, settings.lookahead, settings.gain)
        )

    def rest(self) -> None:
        """Have no target, and keep the watchdog quiet."""
        if self.servoing:
            self.servoing = False
            self._must(self._control.servoStop())
        self._must(self._control.kickWatchdog())

    def set_freedrive(self, on: bool) -> None:
        self.rest()
        self._must(self._control.teachMode() if on else self._control.endTeachMode())

    def take_control(self, *, tare: bool) -> None:
        """Start ur_rtde's script, in place of any program that runs. It takes up to seconds."""
        settings = self._settings
        if self._halting:
            self._halting.join()
        self.check()
        try:
            self._upload()
        except RuntimeError as error:
            raise fault(f"ur_rtde could not start its script: {error}") from error
        # The upload returns before the script runs.
        if not self._comes_true(lambda: self._playing() and self._control.isProgramRunning()):
            raise fault("The controller did not start our program. Is it in remote control?")
        self.in_control = True
        self._must(self._control.setPayload(settings.payload_mass, settings.payload_centre))
        self._must(self._control.setTcp(settings.tool_point))
        self._must(not tare or self._control.zeroFtSensor())
        # Last, as the calls above do not feed it; and each time, as it ends with the program.
        self._must(self._control.setWatchdog(1 / settings.watchdog))

    def unlock(self) -> None:
        """Release a protective stop, if that is all that stops the arm."""
        if self._trouble() is not ur.PROTECTIVE_STOP:
            return
        try:
            with ur.dashboard(self._settings.robot_ip) as dashboard:
                dashboard.stop()
                dashboard.unlockProtectiveStop()
        except RuntimeError as error:
            raise fault(f"The protective stop is still locked. {error}") from error
        self._comes_true(lambda: not self._trouble())

    def give_up_control(self) -> None:
        """End our program: a paused one keeps its target, and would race to it on resuming."""
        if self.in_control:
            self.in_control = self.servoing = False
            self._halting = threading.Thread(target=self._halt)
            self._halting.start()

    def close(self) -> None:
        if self.in_control:
            self._control.stopScript()
        if self._halting:
            self._halting.join()

    def _upload(self) -> None:
        settings = self._settings
        if self._control is not None:
            self._comes_true(lambda: not self._control.isProgramRunning())
            self._control.reuploadScript()
            return
        for check in check_arm(settings.robot_ip, upper_registers=settings.upper_registers):
            if not check.ok:
                raise fault(f"{check.detail} {check.fix}")
        flags = self._interface.FLAG_UPLOAD_SCRIPT | self._interface.FLAG_NO_EXT_FT
        flags |= self._interface.FLAG_UPPER_RANGE_REGISTERS if settings.upper_registers else 0
        self._control = self._interface(
            settings.robot_ip, 1 / CYCLE, flags, _URCAP_PORT, self._priority
        )

    def _halt(self) -> None:
        # If the dashboard is out of reach, the watchdog, which we no longer feed, ends it.
        with suppress(RuntimeError), ur.dashboard(self._settings.robot_ip) as dashboard:
            dashboard.stop()

    def _trouble(self) -> ur.Trouble | None:
        return ur.find_trouble(self._receive.getSafetyStatusBits(), self._receive.getRobotMode())

    def _playing(self) -> bool:
        return bool(self._receive.getRuntimeState() == ur.Program.PLAYING)

    def _must(self, done: bool) -> None:
        """Without its script, ur_rtde returns False and raises nothing."""
        if not done:
            # The two interfaces have a stream each, and the cause may not have reached this one.
            self._comes_true(lambda: not self._playing(), self._settings.state_timeout)
            raise fault(self._trouble() or self._program_ended())

    def _program_ended(self) -> TaskError:
        return fault(
            "Our program on the controller has stopped: at the pendant, or by the watchdog "
            f"because this PC sent nothing for {self._settings.watchdog:g} s."
        )

    @staticmethod
    def _comes_true(condition: Callable[[], object], timeout: float = _SETTLING) -> bool:
        deadline = time.monotonic() + timeout
        while not condition() and time.monotonic() < deadline:
            time.sleep(CYCLE)
        return bool(condition())
