"""Shots from a real cell. The operator moves the arm; nothing here ever does."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from leap_core.commands import console
from leap_core.geometry import angle_between
from leap_tools.calibration.fit import MIN_PLACES, MIN_SHOTS, Fit, fit_cameras
from leap_tools.calibration.shots import CalibrationError, Shot, places, take_shot
from leap_tools.cell_options import CellOptions
from leap_tools.client import Client
from leap_tools.live_cell import Observer, start_cell
from leap_tools.teleoperation.driver import Driver
from leap_tools.teleoperation.intent import Button
from leap_tools.teleoperation.keyboard import MOTION_HELP, Keyboard, open_keyboard

_STILL_FRAMES = 3
_MOST_FRAMES = 50
_STILL_DISTANCE = 0.0002  # m from frame to frame
_STILL_ANGLE = 0.0005  # rad
_FRAME_TIMEOUT = 20.0  # s
_KEYS = f"g switches freedrive; or {MOTION_HELP}.\nEnter takes a shot"


class Session:
    def __init__(self, client: Client, keyboard: Keyboard) -> None:
        self._observer = Observer(client, calibrated=False)
        self._observer.next()
        self._driver = Driver(client, keyboard.poll)

    def close(self) -> None:
        self._driver.close()

    def calibrate(self) -> Fit:
        """Goes on until the shots suffice, so that none is lost."""
        console.print(
            f"Take {MIN_SHOTS} shots or more, with the board in {MIN_PLACES} places. Tilt and turn "
            f"the tool between them.\n{_KEYS}, Backspace takes one back, x fits, Ctrl-C gives up."
        )
        shots: list[Shot] = []
        while True:
            for button in self._driver.presses():
                if button is Button.DISCARD:
                    del shots[-1:]
                elif shot := self._try_shot():
                    shots.append(shot)
                console.print(f"Shots: {len(shots)}. Places: {len(set(places(shots)))}.")
            self._driver.release()  # no heartbeat goes out during the fit
            with _explained():
                return fit_cameras(shots)

    def one_shot(self) -> Shot:
        console.print(f"Lay the board where both cameras see it.\n{_KEYS}, x gives up.")
        for button in self._driver.presses():
            if button is Button.CONFIRM and (shot := self._try_shot()):
                return shot
        raise CalibrationError("No shot was taken.")

    def _try_shot(self) -> Shot | None:
        self._driver.release()
        with _explained():
            before, still = self._observer.next(_FRAME_TIMEOUT).arm.tool, 0
            for _ in range(_MOST_FRAMES):
                seen = self._observer.next(_FRAME_TIMEOUT)
                tool = seen.arm.tool
                moved = np.linalg.norm((tool - before)[:3, 3]) > _STILL_DISTANCE
                still = 0 if moved or angle_between(tool, before) > _STILL_ANGLE else still + 1
                if still == _STILL_FRAMES:
                    return take_shot(tool, seen.scene, seen.wrist)
                before = tool
            raise CalibrationError("The arm is still moving. Let go of it.")
        return None


@contextmanager
def open_session(options: CellOptions) -> Iterator[Session]:
    with (
        open_keyboard() as keyboard,
        start_cell(options, calibrated=False) as client,
        closing(Session(client, keyboard)) as session,
    ):
        yield session


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except CalibrationError as error:
        console.print(error.text, style="yellow")
