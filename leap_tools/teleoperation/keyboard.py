"""The terminal as an input device, so that it works over SSH and without a display."""

import os
import re
import select
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from leap_core.failures import FailureCode, InputError, TaskError
from leap_tools.teleoperation.intent import Button, Intent

MOTION_HELP = "w/s forward and back, a/d left and right, r/f up and down, l/j i/k q/e turn"
_AXES = ("ws", "ad", "rf", "lj", "ik", "qe")
_BUTTONS = {
    " ": Button.GRIPPER,
    "\n": Button.CONFIRM,
    "\r": Button.CONFIRM,
    "\x7f": Button.DISCARD,
    "\b": Button.DISCARD,
    "g": Button.FREEDRIVE,
    "c": Button.RESET,
    "x": Button.QUIT,
}
# A terminal never tells of a release, so a key counts until its auto-repeat is overdue.
_KEY_LASTS = 0.12  # s
_ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-9;]*|O)?.?")


class Keyboard:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._motion = np.zeros(6)
        self._pressed_at = 0.0

    def poll(self, now: float) -> Intent:
        keys = ""
        if select.select([self._descriptor], [], [], 0)[0]:
            typed = os.read(self._descriptor, 4096)
            if not typed:
                raise TaskError(FailureCode.CANCELLED, "The terminal closed.")
            keys = _ESCAPE_SEQUENCE.sub("", typed.decode(errors="ignore"))
        motion = np.array([(more in keys) - (less in keys) for more, less in map(list, _AXES)])
        if motion.any():
            self._motion, self._pressed_at = motion.astype(float), now
        presses = tuple(_BUTTONS[key] for key in keys if key in _BUTTONS)
        return Intent(self._motion * (now - self._pressed_at < _KEY_LASTS), presses)


@contextmanager
def open_keyboard(descriptor: int = 0) -> Iterator[Keyboard]:
    if not os.isatty(descriptor):
        raise InputError("this command takes single keys, so it must run in a terminal")
    before = termios.tcgetattr(descriptor)
    try:
        tty.setcbreak(descriptor)
        yield Keyboard(descriptor)
    finally:
        termios.tcsetattr(descriptor, termios.TCSAFLUSH, before)
