"""One sitting of `leap record`."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from leap_core.commands import console
from leap_core.dataset import episode_indices
from leap_core.failures import InputError
from leap_core.geometry import about_z
from leap_core.ros import topics
from leap_core.spelling import require_known
from leap_tools.cell_options import CellOptions
from leap_tools.live_cell import Observer, start_cell
from leap_tools.recording.episodes import EpisodeRecorder, Kept, claim_dataset, require_same_cell
from leap_tools.teleoperation.devices import DEVICES, EventDevice, open_device
from leap_tools.teleoperation.driver import Driver
from leap_tools.teleoperation.intent import Button, Intent
from leap_tools.teleoperation.keyboard import MOTION_HELP, Keyboard, open_keyboard

_HELP = {
    "keyboard": MOTION_HELP,
    "freedrive": "g switches freedrive on and off; hold the arm before you press it",
    **{name: device.HELP for name, device in DEVICES.items()},
}
_KEYS = "Space is the gripper, Enter starts and keeps an episode, Backspace discards it, x ends."


def record(
    root: Path, instruction: str, device: str, facing: float, options: CellOptions
) -> dict[str, Any]:
    """`facing` is the direction in which the operator looks, in degrees from base_link's x."""
    instruction = " ".join(instruction.split())
    _check_input(instruction, device, facing, options)
    kept: list[Kept] = []

    def announce(episode: Kept) -> None:
        kept.append(episode)
        text = f"Kept episode {episode.index}: {episode.frames} frames"
        dropped = episode.dropped_frames
        console.print(f"{text}, {dropped} dropped.", style="yellow" if dropped else "green")

    with ExitStack() as stack:
        keyboard = stack.enter_context(open_keyboard())
        controller = stack.enter_context(open_device(device)) if device in DEVICES else None
        stack.enter_context(claim_dataset(root))
        client = stack.enter_context(start_cell(options))
        observer = Observer(client, calibrated=True)
        sample = observer.next()
        cell_id = sample.messages[topics.CELL_INFO].cell_id
        require_same_cell(root, cell_id, sample)
        recorder = EpisodeRecorder(root, instruction, cell_id, device, announce)
        stack.callback(recorder.close)
        observer.on_observation = recorder.add
        driver = stack.enter_context(closing(Driver(client, _reader(keyboard, controller, facing))))
        console.print(f"{root} has {len(episode_indices(root))} episodes.")
        console.print(f"{_HELP[device]}.\n{_KEYS}\nReady.")
        with suppress(KeyboardInterrupt):
            for button in driver.presses():
                _press(button, recorder, driver.arm.stamp)
        if recorder.recording:
            console.print("The open episode is discarded.")
    return {
        "dataset": str(root),
        "episodes": len(episode_indices(root)),
        "kept": [asdict(episode) for episode in kept],
    }


def _check_input(instruction: str, device: str, facing: float, options: CellOptions) -> None:
    if not instruction:
        raise InputError("the instruction is empty")
    require_known(device, _HELP, "device")
    if not np.isfinite(facing):
        raise InputError("--facing must be a number of degrees")
    if options.robot == "sim":
        if device == "freedrive":
            raise InputError("nobody can push a simulated arm: choose another device")
    elif not options.calibration_setting():
        raise InputError("episodes store the calibration: run `leap calibrate`, then --calibration")


def _reader(
    keyboard: Keyboard, controller: EventDevice | None, facing: float
) -> Callable[[float], Intent]:
    turn = about_z(np.radians(facing))

    def read(now: float) -> Intent:
        intent = keyboard.poll(now) | (controller.poll(now) if controller else Intent())
        return replace(intent, motion=(intent.motion.reshape(2, 3) @ turn.T).ravel())

    return read


def _press(button: Button, recorder: EpisodeRecorder, now: float) -> None:
    if button is Button.CONFIRM and not recorder.recording:
        recorder.start()
        console.print("Recording.")
    elif button is Button.CONFIRM:
        if not recorder.keep(now):
            console.print("The episode has no frames, so it is not kept.", style="yellow")
    elif button is Button.DISCARD and recorder.recording:
        recorder.discard()
        console.print("Discarded.")
