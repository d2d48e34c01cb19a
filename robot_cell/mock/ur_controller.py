"""A UR controller that runs ur_rtde's control script, as far as a client can tell."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from leap_core.arrays import Floats
from robot_cell.controller import Reading
from robot_cell.hardware import ur_protocol as ur
from robot_cell.hardware.ur_protocol import Program, Safety
from robot_cell.mock.faults import Switchboard

_READY, _DONE = 1, 2  # what the script writes to its first output register
_UNLOCK_DELAY = 5.0  # s
_TOP_SPEED = np.pi  # rad/s


class _Command(IntEnum):
    NONE = 0
    ZERO_FORCE = 8
    SERVO = 11
    SERVO_STOP = 16
    SET_PAYLOAD = 17
    TEACH = 18
    END_TEACH = 19
    SET_TCP = 29
    SET_WATCHDOG = 35


@dataclass
class Record:
    """What clients have done to the controller."""

    uploads: int = 0
    servo_commands: int = 0
    tares: int = 0
    watchdog_stops: int = 0
    watchdog: float = 0.0  # s; 0 while it is not armed
    payload: list[float] = field(default_factory=list)
    tool_point: list[float] = field(default_factory=list)


class UrController:
    def __init__(self, board: Switchboard, joints: Floats) -> None:
        self._board = board
        self.record = Record()
        self.program = Program.STOPPED
        self.setpoint = joints
        self.target: Floats | None = None
        self.teaching = False
        self._time = self._kicked_at = self._unlockable_at = 0.0
        self._handshake = _READY

    @property
    def _safety(self) -> Safety:
        faults = self._board.faults
        stops = (
            Safety.PROTECTIVE_STOP * faults.protective_stop
            | Safety.SAFEGUARD_STOP * faults.safeguard_stop
            | Safety.EMERGENCY_STOP * faults.emergency_stop
        )
        return Safety(stops | Safety.STOPPED if stops else Safety.NORMAL)

    @property
    def _mode(self) -> int:
        off = self._board.faults.powered_off or self._board.faults.emergency_stop
        return ur.POWER_OFF if off else ur.RUNNING

    def upload(self) -> None:
        if not (self._board.faults.local_control or ur.find_trouble(self._safety, self._mode)):
            self._stop_program()
            self.program, self._handshake = Program.PLAYING, _READY
            self.record.uploads += 1

    def write(self, command: int, values: Sequence[float]) -> None:
        """A client wrote the command register, and these after it."""
        self._kicked_at = self._time
        if self.program is not Program.PLAYING:
            return
        if command == _Command.SERVO:
            self.target = np.array(values[:6])
            self.record.servo_commands += 1
        elif command != _Command.NONE and self._handshake == _READY:
            self._execute(command, list(values))
        self._handshake = _READY if command in (_Command.NONE, _Command.SERVO) else _DONE

    def dashboard(self, line: str) -> str:
        local = self._board.faults.local_control
        if line == "stop" and not local:
            self._stop_program()
            return "Stopped"
        if line == "unlock protective stop" and not local:
            if self._time < self._unlockable_at:
                return "Cannot unlock protective stop until 5s after occurrence."
            self._board.switch(protective_stop=False)
            return "Protective stop releasing"
        return {
            "PolyscopeVersion": "URSoftware 5.11.0.108249 (Jun 01 2021)",
            "get serial number": "20215500000",
            "is in remote control": str(not local).lower(),
        }.get(line, f"Failed to execute: {line}")

    def step(self, duration: float) -> Floats:
        """Advance, and return where the joints' drives should be."""
        faults = self._board.faults
        self._time += duration
        if not faults.protective_stop:
            self._unlockable_at = self._time + _UNLOCK_DELAY
        if self._mode != ur.RUNNING:
            self._stop_program()
        elif self.program is not Program.STOPPED:
            # A paused program keeps its target, and races back to it when it resumes.
            paused = faults.protective_stop or faults.safeguard_stop
            self.program = Program.PAUSED if paused else Program.PLAYING
        if self.program is not Program.PLAYING or self.teaching:
            self.setpoint = self.setpoint + np.eye(6)[0] * faults.jog * duration
        elif self.target is not None and not faults.jammed:
            reach = _TOP_SPEED * duration
            self.setpoint = self.setpoint + (self.target - self.setpoint).clip(-reach, reach)
        if self.program is Program.PLAYING and 0 < self.record.watchdog < (
            self._time - self._kicked_at
        ):
            self.record.watchdog_stops += 1
            self._stop_program()
        return self.setpoint

    def outputs(self, reading: Reading, speeds: Floats) -> dict[str, Sequence[float]]:
        faults = self._board.faults
        force = (reading.force + np.array([faults.push, 0, 0])) * ur.HALF_TURN
        return {
            "timestamp": [self._time],
            "actual_q": [0.0] * 6 if faults.powered_off else reading.joints.tolist(),
            "actual_qd": speeds.tolist(),
            "actual_TCP_force": [*force.tolist(), 0.0, 0.0, 0.0],
            "speed_scaling": [float(self.program is Program.PLAYING)],
            "target_speed_fraction": [faults.speed_slider],
            "robot_mode": [self._mode],
            "runtime_state": [self.program],
            "safety_status_bits": [self._safety],
            "output_int_register_0": [self._handshake],
            f"output_int_register_{ur.UPPER_REGISTERS}": [self._handshake],
        }

    def _execute(self, command: int, values: list[float]) -> None:
        match command:
            case _Command.ZERO_FORCE:
                self.record.tares += 1
            case _Command.SERVO_STOP:
                self.target = None
            case _Command.SET_PAYLOAD:
                self.record.payload = values
            case _Command.SET_TCP:
                self.record.tool_point = values
            case _Command.TEACH | _Command.END_TEACH:
                self.teaching = command == _Command.TEACH
            case _Command.SET_WATCHDOG:
                self.record.watchdog = 1 / values[0]
            case _:  # stopScript, and whatever is not emulated and so must not seem to work
                self._stop_program()

    def _stop_program(self) -> None:
        self.program, self.target, self.teaching = Program.STOPPED, None, False
        self.record.watchdog = 0.0
