"""One servo cycle, and the requests that come between two."""

import time
from dataclasses import replace

from leap_core.failures import FailureCode, TaskError
from leap_core.geometry import pose_from_vector
from leap_core.values import Chunk
from robot_cell.controller import Controller
from robot_cell.hardware.report import Report
from robot_cell.hardware.settings import UrSettings
from robot_cell.hardware.ur_link import CYCLE, UrLink, fault
from robot_cell.limits import Limits

# Cycles at rest before servoing ends. Stopping an arm that still moves would block the watchdog.
_SETTLING_CYCLES = 150


class Servo:
    def __init__(self, settings: UrSettings, limits: Limits, link: UrLink) -> None:
        self._dry_run = settings.dry_run
        self._link = link
        self._reading = link.read()
        tool = pose_from_vector(settings.tool_point)
        self.controller = Controller(limits, CYCLE, self._reading, tool)
        self.controller.warm_up()
        self._freedrive = False
        self._grip: bool | None = None
        self._cycles_at_rest = _SETTLING_CYCLES
        self._commanded_at = 0.0
        self._command = self._reading.joints
        self.periods: list[float] = []

    def cycle(self) -> None:
        """Sense, compute, command. Raises only `LinkLost`."""
        self._reading = self._link.read()
        try:
            self._link.check()
            self._send(self._step())
        except TaskError as error:
            self.lose_control(error)
            self.controller.step(self._reading)  # runs its filters down

    def allow(self, task_id: str) -> None:
        self._grip = None
        self.controller.allow(task_id)

    def submit(self, chunk: Chunk) -> None:
        controller = self.controller
        if not self._freedrive:
            controller.submit(chunk, time.time())
        elif controller.task_id and chunk.task_id == controller.task_id:
            # A hand guides the arm, and chunks work the gripper alone.
            self._grip = next(map(bool, chunk.gripper_closing), self._grip)

    def stop(self, reason: TaskError) -> None:
        self.controller.stop(reason)
        if self._freedrive:
            self.set_freedrive(False)

    def lose_control(self, reason: TaskError) -> None:
        self._freedrive = False
        self.controller.stop(reason)
        self._link.give_up_control()

    def reset(self, *, unlock: bool, tare: bool) -> None:
        """Take control if we have none, and go on from the measured joints."""
        self.controller.require_rest()
        try:
            if self._dry_run:
                self._link.check()
            elif not self._link.in_control:
                if unlock:
                    self._link.unlock()
                self._link.take_control(tare=tare)
            else:
                self._link.rest()
        except TaskError as error:
            self.lose_control(error)
            raise
        self._reading = self._link.read()
        self.controller.reset(self._reading)
        self._cycles_at_rest, self._grip = _SETTLING_CYCLES, None

    def set_freedrive(self, on: bool) -> None:
        if on == self._freedrive:
            return
        if self._dry_run:
            raise TaskError(FailureCode.NOT_READY, "A dry run has no freedrive.")
        if on:
            self.controller.require_rest()
        if not self._link.in_control:
            raise fault("Our program is not running on the controller; `leap reset` starts it.")
        try:
            self._link.set_freedrive(on)
        except TaskError as error:
            self.lose_control(error)
            raise
        self._freedrive, self._cycles_at_rest = on, _SETTLING_CYCLES
        self.allow("")

    def report(self) -> Report:
        return Report(
            state=self.controller.state(self._reading),
            grip=None if self.controller.latched or self._dry_run else self._grip,
            in_control=self._link.in_control,
            freedrive=self._freedrive,
            speed_scale=self._reading.speed_scale,
            periods=self.periods,
        )

    def _step(self) -> bool:
        """Returns whether the arm needs a command."""
        controller, reading = self.controller, self._reading
        moving = controller.moving
        self._cycles_at_rest = 0 if moving else self._cycles_at_rest + 1
        working = controller.task_id and not controller.latched
        commanded = self._cycles_at_rest < _SETTLING_CYCLES
        if working and commanded and not moving:
            self._cycles_at_rest = 0  # a hold between two chunks
        if not commanded:
            controller.rest_at(reading.joints)
            self._command = reading.joints
        if not self._freedrive:
            pretended = replace(reading, joints=self._command) if self._dry_run else reading
            self._command = controller.step(pretended)
            self._grip = controller.gripper_closing if moving and working else None
        return commanded

    def _send(self, commanded: bool) -> None:
        if not self._link.in_control:
            return
        if not commanded:
            self._link.rest()
            return
        before, self._commanded_at = self._commanded_at, time.monotonic()
        if self._link.servoing:
            self.periods.append(self._commanded_at - before)
        self._link.servo(self._command)
