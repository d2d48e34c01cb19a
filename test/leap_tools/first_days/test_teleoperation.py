"""Input devices, from the bytes that the kernel would give, and the steering that they feed."""

import os
import struct
from dataclasses import replace

import numpy as np
import pytest
from builders import arm_at
from evdev import AbsInfo, ecodes
from evdev.eventio import EventIO

from leap_core.failures import InputError, TaskError
from leap_tools.teleoperation.devices import Gamepad, SpaceMouse
from leap_tools.teleoperation.intent import Button
from leap_tools.teleoperation.keyboard import Keyboard, open_keyboard
from leap_tools.teleoperation.steering import LEASH, Steering

FORWARD, LEFT, UP, ROLL, PITCH, YAW = np.eye(6)
ABS, REL, KEY = ecodes.EV_ABS, ecodes.EV_REL, ecodes.EV_KEY


class PipedDevice(EventIO):
    """evdev's own reader, on a pipe."""

    name = "The pad"

    def __init__(self, low, high):
        self.fd, self.kernel = os.pipe2(os.O_NONBLOCK)
        self._range = AbsInfo(0, low, high, 0, 0, 0)

    def capabilities(self):
        return {ABS: [(code, self._range) for code in range(6)]}

    def emit(self, *events):
        os.write(self.kernel, b"".join(struct.pack("llHHi", 0, 0, *event) for event in events))

    def close(self):
        os.close(self.fd)
        os.close(self.kernel)


@pytest.fixture
def plug_in():
    devices = []
    yield lambda *travel: devices.append(PipedDevice(*travel)) or devices[-1]
    for device in devices:
        device.close()


@pytest.mark.parametrize(("low", "high"), [(-32768, 32767), (0, 255)], ids=["xbox", "playstation"])
def test_a_gamepad_moves_only_while_its_bumper_is_held(plug_in, low, high):
    device = plug_in(low, high)
    pad = Gamepad(device)
    drift = round(0.55 * high + 0.45 * low)
    device.emit((ABS, ecodes.ABS_Y, low), (ABS, ecodes.ABS_RY, high), (ABS, ecodes.ABS_X, drift))
    assert not pad.poll(0).motion.any()
    device.emit((KEY, ecodes.BTN_TL, 1), (KEY, ecodes.BTN_SOUTH, 1), (KEY, ecodes.BTN_SOUTH, 0))
    assert pad.poll(1).presses == (Button.GRIPPER,)
    assert pad.poll(9).motion == pytest.approx(FORWARD - UP)
    device.emit((KEY, ecodes.BTN_TL, 0))
    assert not pad.poll(10).motion.any()


def test_lost_events_and_unplugging_both_end_the_motion(plug_in, monkeypatch):
    device = plug_in(0, 255)
    pad = Gamepad(device)
    device.emit((KEY, ecodes.BTN_TL, 1), (ABS, ecodes.ABS_X, 0))
    assert pad.poll(0).motion == pytest.approx(LEFT)
    device.emit((ecodes.EV_SYN, ecodes.SYN_DROPPED, 0))
    assert not pad.poll(0).motion.any()
    with monkeypatch.context() as patch:
        patch.setattr(device, "fd", -1)
        with pytest.raises(TaskError, match="The pad was unplugged"):
            pad.poll(0)


def test_a_spacemouse_that_reports_relative_axes_stops_when_it_goes_quiet(plug_in):
    device = plug_in(-350, 350)
    mouse = SpaceMouse(device)
    device.emit((REL, ecodes.REL_Y, -350), (REL, ecodes.REL_RZ, 350))
    assert mouse.poll(0).motion == pytest.approx(FORWARD - YAW)
    assert not mouse.poll(0.2).motion.any()
    device.emit((ABS, ecodes.ABS_Z, -350), (ABS, ecodes.ABS_RX, -350), (KEY, ecodes.BTN_1, 1))
    assert mouse.poll(1).presses == (Button.CONFIRM,)
    assert mouse.poll(9).motion == pytest.approx(UP + PITCH)


def test_devices_are_told_apart_by_what_they_can_do():
    pad = {ABS: [0, 1, 2, 3, 4, 5, 16, 17], KEY: [ecodes.BTN_SOUTH]}
    other_layout = {ABS: [0, 1, 2, 5, 9, 10], KEY: [ecodes.BTN_SOUTH]}
    spacemouse = {REL: list(range(6)), KEY: [ecodes.BTN_0, ecodes.BTN_1]}
    mouse = {REL: [0, 1, 8], KEY: [ecodes.BTN_LEFT]}
    devices = pad, other_layout, spacemouse, mouse
    assert [Gamepad.matches(device) for device in devices] == [True, False, False, False]
    assert [SpaceMouse.matches(device) for device in devices] == [False, False, True, False]


def test_a_key_counts_briefly_and_escape_sequences_not_at_all(plug_in):
    pipe = plug_in(0, 0)
    keyboard = Keyboard(pipe.fd)
    os.write(pipe.kernel, b"wwwf \n")
    intent = keyboard.poll(5.0)
    assert intent.motion == pytest.approx(FORWARD - UP)
    assert intent.presses == (Button.GRIPPER, Button.CONFIRM)
    os.write(pipe.kernel, b"\x1b[a\x1bOd\x1bs")
    assert not keyboard.poll(5.5).motion.any()
    with pytest.raises(InputError, match="must run in a terminal"), open_keyboard(pipe.fd):
        pass


def steer(arm, motion, *, follows):
    steering = Steering("task", arm, (0.15, -0.6, 0.01), (0.85, 0.6, 0.6))
    for _ in range(200):
        steering.move(motion, 0.05, arm)
        target = steering.chunk(arm).waypoints[-1]
        arm = replace(arm, reference=target) if follows else arm
    return target[:3, 3]


def test_the_target_waits_for_a_blocked_arm_and_stops_at_the_workspaces_edge():
    arm = arm_at((0.4, 0, 0.3))
    assert 0.4 < steer(arm, FORWARD, follows=False)[0] <= 0.4 + LEASH + 1e-9
    assert steer(arm, -UP, follows=True) == pytest.approx((0.4, 0, 0.01))


def test_taking_over_an_arm_that_holds_something_keeps_hold_of_it():
    arm = arm_at((0.4, 0, 0.3), holding=True, closing=False)
    assert Steering("task", arm, np.zeros(3), np.ones(3)).chunk(arm).gripper_closing.all()
