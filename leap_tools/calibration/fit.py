"""Fits both cameras' poses, the board's places and its square to every corner at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats, Pose
from leap_core.geometry import invert, make_pose, pose_from_vector, transform
from leap_tools.calibration.board import SQUARE, View
from leap_tools.calibration.shots import CalibrationError, Shot, places

MIN_SHOTS = 12
MIN_PLACES = 3
MIN_TURN = np.radians(5)  # spread of the tool's orientations about its second-most-used axis
MAX_RESIDUAL = 0.003  # m
MAX_DISAGREEMENT = 0.005  # m
_HAND_EYE_SHOTS = 3  # of one place, without which OpenCV makes no first guess
_OUTLIER_RATIO = 3.0
_CORNER_NOISE = 0.2  # px
_ARM_NOISE = np.repeat([0.0005, np.radians(0.05)], 3)  # m and rad, of the tool's reported pose


@dataclass(frozen=True, eq=False)
class Cameras:
    scene: Pose  # in base_link
    wrist: Pose  # in the tool's frame
    square: float  # m

    def seen_from(self, shot: Shot, board: Pose) -> list[tuple[View, Pose]]:
        """The scene view and the wrist view, each with the board's pose in its camera."""
        return [
            (shot.scene, invert(self.scene) @ board),
            (shot.wrist, invert(shot.tool @ self.wrist) @ board),
        ]


@dataclass(frozen=True, eq=False)
class Fit:
    cameras: Cameras
    residuals: dict[int, Floats]  # for each shot used: scene and wrist, m at the board, RMS
    left_out: list[int]
    depth_bias: float | None  # m by which the scene camera's depth exceeds the fit's

    @property
    def residual(self) -> Floats:
        return np.asarray(np.sqrt(np.mean(np.square(list(self.residuals.values())), axis=0)))


def fit_cameras(shots: Sequence[Shot]) -> Fit:
    """Shots that disagree with the rest, as when the arm still swayed, are left out."""
    kept = dict(enumerate(shots))
    while True:
        used = list(kept.values())
        _require_variety(used)
        # Twice, because the weights depend on where the wrist camera is.
        cameras, boards = _adjust(used, *_adjust(used, *_first_guess(used)))
        views = [cameras.seen_from(*pair) for pair in zip(used, boards, strict=True)]
        errors = np.array([[_miss(*seen, cameras.square) for seen in pair] for pair in views])
        worst = errors.max(axis=1)
        if worst.max() <= max(MAX_RESIDUAL, _OUTLIER_RATIO * np.median(worst)):
            break
        del kept[list(kept)[worst.argmax()]]
    return Fit(
        cameras,
        residuals=dict(zip(kept, errors, strict=True)),
        left_out=[index for index in range(len(shots)) if index not in kept],
        depth_bias=_depth_bias([scene for scene, _ in views], cameras.square),
    )


def disagreement(shot: Shot, cameras: Cameras) -> float:
    """How far from where the wrist camera puts the board the scene camera sees it, m."""
    board = shot.tool @ cameras.wrist @ shot.wrist.locate(cameras.square)
    return _miss(*cameras.seen_from(shot, board)[0], cameras.square)


def _require_variety(shots: Sequence[Shot]) -> None:
    if len(shots) < MIN_SHOTS:
        raise CalibrationError(f"There are {len(shots)} usable shots, and {MIN_SHOTS} are needed.")
    numbers = np.array(places(shots))
    groups = [numbers == place for place in set(numbers) if (numbers == place).sum() > 1]
    if len(groups) < MIN_PLACES or max(map(sum, groups)) < _HAND_EYE_SHOTS:
        raise CalibrationError(f"Lay the board in {MIN_PLACES} places, with several shots of each.")
    # Turns about one axis alone leave the wrist camera's offset along that axis unknown.
    rotations = Rotation.from_matrix([shot.tool[:3, :3] for shot in shots])
    turns = [(rotations[group] * rotations[group].mean().inv()).as_rotvec() for group in groups]
    if np.linalg.svd(np.concatenate(turns))[1][1] / np.sqrt(len(shots)) < MIN_TURN:
        raise CalibrationError("Tilt and turn the tool more between shots: 20° about each axis.")


def _first_guess(shots: Sequence[Shot]) -> tuple[Cameras, list[Pose]]:
    numbers = places(shots)
    fullest = max(numbers, key=numbers.count)
    chosen = [shot for shot, place in zip(shots, numbers, strict=True) if place == fullest]
    tools = np.array([shot.tool for shot in chosen])
    boards = np.array([shot.wrist.locate(SQUARE) for shot in chosen])
    turns = list(tools[:, :3, :3]), list(boards[:, :3, :3])
    shifts = list(tools[:, :3, 3]), list(boards[:, :3, 3])
    rotation, _ = cv2.calibrateHandEye(
        turns[0], shifts[0], turns[1], shifts[1], method=cv2.CALIB_HAND_EYE_PARK
    )
    wrist = make_pose(np.zeros(3), rotation)
    placed = [shot.tool @ wrist @ shot.wrist.locate(SQUARE) for shot in shots]
    scene = placed[0] @ invert(shots[0].scene.locate(SQUARE))
    return Cameras(scene, wrist, SQUARE), placed


def _adjust(
    shots: Sequence[Shot], guess: Cameras, boards: Sequence[Pose]
) -> tuple[Cameras, list[Pose]]:
    numbers = places(shots)
    firsts = np.unique(numbers, return_index=True)[1]
    start = np.array([guess.scene, guess.wrist, *(boards[first] for first in firsts)])

    def unpack(change: Floats) -> tuple[Cameras, list[Pose]]:
        scene, wrist, *placed = start @ pose_from_vector(change[1:].reshape(-1, 6))
        square = guess.square * float(np.exp(change[0]))
        return Cameras(scene, wrist, square), [placed[number] for number in numbers]

    weights = [_wrist_weights(shot, guess) for shot in shots]

    def weighted_errors(change: Floats) -> Floats:
        cameras, placed = unpack(change)
        errors = []
        for shot, board, weight in zip(shots, placed, weights, strict=True):
            seen = cameras.seen_from(shot, board)
            scene, wrist = (_reproject(*pair, cameras.square)[0].ravel() for pair in seen)
            errors += [scene / _CORNER_NOISE, weight @ wrist]
        flat = np.concatenate(errors)
        # The soft L1 loss, by hand: SciPy offers it only with a solver that is far slower here.
        return np.asarray(flat / np.sqrt(1 + np.hypot(1, flat / _OUTLIER_RATIO)))

    return unpack(least_squares(weighted_errors, np.zeros(1 + 6 * len(start)), method="lm").x)


def _wrist_weights(shot: Shot, cameras: Cameras) -> Floats:
    """Whitens a wrist view's errors. The arm's own error shifts all of its corners together."""
    view, to_camera = shot.wrist, invert(cameras.wrist)
    in_tool = cameras.wrist @ view.locate(cameras.square)
    nudges = pose_from_vector([np.zeros(6), *np.diag(_ARM_NOISE)])
    still, *nudged = (_reproject(view, to_camera @ n @ in_tool, cameras.square)[0] for n in nudges)
    shifts = (np.array(nudged) - still).reshape(6, -1)
    covariance = shifts.T @ shifts + _CORNER_NOISE**2 * np.eye(still.size)
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance)))


def _reproject(view: View, board: Pose, square: float) -> tuple[Floats, Floats]:
    """Each corner's error in pixels, and its depth."""
    pixels, depths = view.camera.project(transform(board, view.corners(square)))
    return pixels - view.pixels, depths


def _miss(view: View, board: Pose, square: float) -> float:
    errors, depths = _reproject(view, board, square)
    metres = np.linalg.norm(errors / (view.camera.fx, view.camera.fy), axis=1) * depths
    return float(np.sqrt(np.mean(metres**2)))


def _depth_bias(views: Sequence[tuple[View, Pose]], square: float) -> float | None:
    excess = np.concatenate(
        [
            (view.depths - _reproject(view, board, square)[1])[view.depths > 0]
            for view, board in views
        ]
    )
    return float(np.median(excess)) if len(excess) else None
