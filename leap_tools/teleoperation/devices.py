"""Gamepads and SpaceMice, through Linux's event devices."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any, ClassVar

import evdev
import numpy as np
from evdev import ecodes

from leap_core.arrays import Floats
from leap_core.failures import FailureCode, InputError, TaskError
from leap_tools.teleoperation.intent import Button, Intent

_DEAD_ZONE = 0.15  # of an axis's travel
_RELATIVE_TRAVEL = 350
# Some SpaceMice pass their deflection off as relative motion, of which the kernel drops the zeros.
_RELATIVE_LASTS = 0.1  # s


class EventDevice(ABC):
    HELP: ClassVar[str]
    BUTTONS: ClassVar[Mapping[int, Button]]

    def __init__(self, device: Any) -> None:
        self._device = device
        self._ranges = dict(device.capabilities().get(ecodes.EV_ABS, []))
        self._axes: dict[int, tuple[float, float]] = {}  # deflection, and until when it holds
        self._held: set[int] = set()

    @staticmethod
    @abstractmethod
    def matches(capabilities: Mapping[int, list[int]]) -> bool: ...

    @abstractmethod
    def _motion(self, axes: Floats) -> Floats:
        """From deflections, indexed by their event codes."""

    def poll(self, now: float) -> Intent:
        presses = []
        for event in self._events():
            if event.type == ecodes.EV_ABS:
                low, high = self._ranges[event.code].min, self._ranges[event.code].max
                self._axes[event.code] = 2 * (event.value - low) / max(1, high - low) - 1, np.inf
            elif event.type == ecodes.EV_REL:
                self._axes[event.code] = event.value / _RELATIVE_TRAVEL, now + _RELATIVE_LASTS
            elif event.type == ecodes.EV_KEY:
                (self._held.add if event.value else self._held.discard)(event.code)
                if event.value == 1 and event.code in self.BUTTONS:
                    presses.append(self.BUTTONS[event.code])
            elif (event.type, event.code) == (ecodes.EV_SYN, ecodes.SYN_DROPPED):
                self._axes, self._held = {}, set()  # a release may be among the lost events
        axes = np.zeros(ecodes.ABS_CNT)
        for code, (deflection, until) in self._axes.items():
            axes[code] = deflection if now < until else 0
        beyond = ((np.abs(axes) - _DEAD_ZONE) / (1 - _DEAD_ZONE)).clip(0, 1)
        return Intent(self._motion(np.sign(axes) * beyond), tuple(presses))

    def _events(self) -> Iterator[Any]:
        try:
            while True:
                yield from self._device.read()
        except BlockingIOError:
            return
        except OSError as error:
            text = f"{self._device.name} was unplugged ({error.strerror})."
            raise TaskError(FailureCode.HARDWARE_FAULT, text) from error


class Gamepad(EventDevice):
    """The kernel's standard layout, which Xbox and PlayStation pads follow."""

    HELP = (
        "Hold the left bumper to move: the left stick slides, the right stick lifts and turns, "
        "the cross tilts. A is the gripper, Start starts and keeps, Select discards"
    )
    BUTTONS: ClassVar = {
        ecodes.BTN_SOUTH: Button.GRIPPER,
        ecodes.BTN_START: Button.CONFIRM,
        ecodes.BTN_SELECT: Button.DISCARD,
    }

    @staticmethod
    def matches(capabilities: Mapping[int, list[int]]) -> bool:
        # Pads with another layout have no ABS_RX, and rest a trigger where we would read a stick.
        sticks = {ecodes.ABS_X, ecodes.ABS_Y, ecodes.ABS_RX, ecodes.ABS_RY}
        has_sticks = sticks <= set(capabilities.get(ecodes.EV_ABS, []))
        return has_sticks and ecodes.BTN_GAMEPAD in capabilities.get(ecodes.EV_KEY, [])

    def _motion(self, axes: Floats) -> Floats:
        slide = -axes[[ecodes.ABS_Y, ecodes.ABS_X, ecodes.ABS_RY]]
        turn = axes[ecodes.ABS_HAT0X], -axes[ecodes.ABS_HAT0Y], -axes[ecodes.ABS_RX]
        return np.append(slide, turn) if ecodes.BTN_TL in self._held else np.zeros(6)


class SpaceMouse(EventDevice):
    HELP = "Push and twist the cap. The left button is the gripper, the right starts and keeps"
    BUTTONS: ClassVar = {ecodes.BTN_0: Button.GRIPPER, ecodes.BTN_1: Button.CONFIRM}

    @staticmethod
    def matches(capabilities: Mapping[int, list[int]]) -> bool:
        axes = {*capabilities.get(ecodes.EV_ABS, []), *capabilities.get(ecodes.EV_REL, [])}
        return axes >= set(range(6)) and ecodes.BTN_0 in capabilities.get(ecodes.EV_KEY, [])

    def _motion(self, axes: Floats) -> Floats:
        return -axes[[1, 0, 2, 4, 3, 5]]  # its x is right, y towards the user and z down


DEVICES: dict[str, type[EventDevice]] = {"gamepad": Gamepad, "spacemouse": SpaceMouse}


@contextmanager
def open_device(kind: str) -> Iterator[EventDevice]:
    """The first one that is plugged in."""
    for path in sorted(evdev.list_devices()):
        with closing(evdev.InputDevice(path)) as device:
            if DEVICES[kind].matches(device.capabilities(absinfo=False)):
                yield DEVICES[kind](device)
                return
    raise InputError(
        f"no {kind} can be read under /dev/input: plug one in, and join the group `input`"
    )
