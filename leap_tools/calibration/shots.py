"""A shot: both cameras' views of the board while the arm stands still."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leap_core.arrays import Pose
from leap_core.failures import FailureCode, TaskError
from leap_core.values import Frame
from leap_tools.calibration.board import MIN_CORNERS, View, find_board

_BOARD_MOVED = 0.5  # px in the scene camera


class CalibrationError(TaskError):
    """The shots do not tell where the cameras are. The text says what to do about it."""

    def __init__(self, text: str) -> None:
        super().__init__(FailureCode.NOT_READY, text)


@dataclass(frozen=True, eq=False)
class Shot:
    tool: Pose
    scene: View
    wrist: View


def take_shot(tool: Pose, scene: Frame, wrist: Frame) -> Shot:
    scene_view, wrist_view = find_board(scene), find_board(wrist)
    if scene_view is None or wrist_view is None:
        blind = "scene" if scene_view is None else "wrist"
        raise CalibrationError(
            f"The {blind} camera sees fewer than {MIN_CORNERS} of the board's corners."
        )
    return Shot(tool, scene_view, wrist_view)


def places(shots: Sequence[Shot]) -> list[int]:
    """For each shot, which of the board's places it shows. The scene camera sees it move."""
    firsts: list[View] = []
    numbers = []
    for shot in shots:
        if not firsts or _shift(firsts[-1], shot.scene) > _BOARD_MOVED:
            firsts.append(shot.scene)
        numbers.append(len(firsts) - 1)
    return numbers


def _shift(before: View, after: View) -> float:
    _, first, second = np.intersect1d(before.ids, after.ids, return_indices=True)
    distances = np.linalg.norm(before.pixels[first] - after.pixels[second], axis=1)
    return float(np.median(distances)) if len(distances) else np.inf
