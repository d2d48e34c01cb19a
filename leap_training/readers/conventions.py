"""What a LeRobot data set does not say about itself. Its column names are no guide: sets that
call three numbers roll, pitch and yaw often hold a rotation vector there."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats, Pose
from leap_core.failures import InputError
from leap_core.files import Strict
from leap_core.geometry import make_pose
from leap_core.values import STROKE
from leap_training.readers.demonstration import EpisodeError, Flags

ROTATIONS = (
    "axis-angle, quat-xyzw, quat-wxyz, rpy, or euler- and three axes "
    "(fixed ones as in euler-zyx, moving ones as in euler-ZYX)"
)
NO_CAMERA = "none"
_EULER = re.compile(r"euler-(?!.*(.)\1)([xyz]{3}|[XYZ]{3})")
_PICK = re.compile(r"(.+?)(?:\[(-?\d+)\]|\[(-?\d*):(-?\d*)\])?")
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_REACH = 10.0  # m
_OVERSHOOT = 0.25  # share of a gripper's range by which a reading may lie outside it
_CLOSES_AT, _OPENS_AT = 0.5, 0.3  # apart, so that a trembling trigger is one command

Columns = Callable[[str], Floats]  # by name, frames × numbers


class Conventions(Strict):
    """Each is the option of that name. Columns are picked like "state[0:3],quaternion"."""

    pose: str = ""
    rotation: str = ""
    length_unit: Literal["m", "cm", "mm"] = "m"
    angle_unit: Literal["rad", "deg"] = "rad"
    gripper: str = ""
    gripper_range: tuple[float, float] | None = None  # when open, and when shut
    gripper_command: str = ""
    command_range: tuple[float, float] | None = None
    stroke: float = Field(default=STROKE, gt=0, le=1)
    force: str = ""
    joints: str = ""
    success: str = ""
    camera: str = ""
    wrist_camera: str = ""

    def picks(self) -> dict[str, str]:
        names = ("pose", "gripper", "gripper_command", "force", "joints", "success")
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    def check(self, widths: Mapping[str, int], cameras: Sequence[str], found: str) -> None:
        """Ask for all that is missing at once. `found` describes the columns."""
        asks = [*self._ask_motion(), *self._ask_cameras(cameras)]
        rotation = 4 if self.rotation.startswith("quat") else 3
        sizes = {"pose": 3 + rotation if self.rotation else 0, "force": 3, "joints": 0}
        for name, text in self.picks().items():
            option, wanted = f"--{name.replace('_', '-')} {text}", sizes.get(name, 1)
            if absent := [pick.column for pick in picks_of(text) if pick.column not in widths]:
                asks.append(f"{option}: there is no column {absent[0]}")
                continue
            count = select(text, lambda column: np.zeros((1, widths[column]))).shape[1]
            if not count or wanted not in (0, count):
                asks.append(f"{option}: that is {count} numbers, and {wanted or 'some'} are needed")
        if asks:
            lines = ["This data set does not say how to read it. Give:", *asks]
            raise InputError("\n  ".join(lines) + f"\nIts columns are:\n{found}")

    def _ask_motion(self) -> list[str]:
        known = ("axis-angle", "quat-xyzw", "quat-wxyz", "rpy")
        span = "OPEN SHUT: its values at the two ends, such as 0 1, 1 0 or -1 1"
        needs = {
            "--pose COLUMNS: the tool's position, then its rotation, such as 'state[0:6]' or "
            "'position,quaternion'. Joint angles alone will not do": not self.pose,
            f"--rotation: {ROTATIONS}": not (
                self.rotation in known or _EULER.fullmatch(self.rotation)
            ),
            "--gripper COLUMN (measured) with --gripper-range OPEN SHUT, or --gripper-command "
            "COLUMN with --command-range OPEN SHUT, or both": not (
                self.gripper or self.gripper_command
            ),
            f"--gripper-range {span}": self.gripper and len({*(self.gripper_range or ())}) < 2,
            f"--command-range {span}": self.gripper_command
            and len({*(self.command_range or ())}) < 2,
        }
        return [ask for ask, needed in needs.items() if needed]

    def _ask_cameras(self, cameras: Sequence[str]) -> list[str]:
        choices = [*cameras, NO_CAMERA]
        roles = (
            ("--camera, the one that overlooks the scene", self.camera, 1),
            ("--wrist-camera", self.wrist_camera, 2),
        )
        return [
            f"{option}: one of {', '.join(choices)}"
            for option, chosen, least in roles
            if chosen not in choices and len(cameras) >= least
        ]

    def tool(self, columns: Columns) -> Pose:
        values = _finite(self.pose, columns)
        position, turn = values[:, :3] * _METRES[self.length_unit], values[:, 3:]
        if (furthest := np.abs(position).max()) > _REACH:
            raise EpisodeError(
                f"Its tool is {furthest:.0f} m away; give --length-unit m, cm or mm."
            )
        if self.rotation.startswith("quat"):
            if np.abs(np.linalg.norm(turn, axis=1) - 1).max() > 0.05:
                raise EpisodeError("Its quaternions are not of unit length; check --pose.")
            turn = np.roll(turn, -1, axis=1) if self.rotation == "quat-wxyz" else turn
            return make_pose(position, Rotation.from_quat(turn).as_matrix())
        turn = np.radians(turn) if self.angle_unit == "deg" else turn
        if (widest := np.abs(turn).max()) > 4 * np.pi:
            raise EpisodeError(
                f"It has an angle of {widest:.0f} rad; give --angle-unit rad or deg."
            )
        if self.rotation == "axis-angle":
            return make_pose(position, Rotation.from_rotvec(turn).as_matrix())
        axes = "xyz" if self.rotation == "rpy" else self.rotation[-3:]
        return make_pose(position, Rotation.from_euler(axes, turn).as_matrix())

    def opening(self, columns: Columns) -> Floats | None:
        if not (self.gripper and self.gripper_range):
            return None
        return self.stroke * (1 - _closure(self.gripper, self.gripper_range, "gripper", columns))

    def commands(self, columns: Columns) -> Flags | None:
        """Whether the command that followed each frame was to close."""
        if not (self.gripper_command and self.command_range):
            return None
        closure = _closure(self.gripper_command, self.command_range, "command", columns)
        decided = (closure > _CLOSES_AT) | (closure < _OPENS_AT)
        return closure[np.maximum.accumulate(decided * np.arange(len(closure)))] > _CLOSES_AT


class Pick(NamedTuple):
    column: str
    part: slice


def picks_of(text: str) -> list[Pick]:
    picks = []
    for item in filter(None, (_PICK.fullmatch(part.strip()) for part in text.split(","))):
        column, one, *ends = item.groups()
        start, stop = (int(end) if end else None for end in ends)
        picks.append(
            Pick(column, slice(int(one), int(one) + 1 or None) if one else slice(start, stop))
        )
    return picks or [Pick(text, slice(None))]


def select(text: str, columns: Columns) -> Floats:
    return np.hstack([columns(column)[:, part] for column, part in picks_of(text)])


def _finite(text: str, columns: Columns) -> Floats:
    values = select(text, columns)
    if len(bad := np.flatnonzero(~np.isfinite(values).all(axis=1))):
        raise EpisodeError(f"Frame {bad[0]} of {text} is not a finite number.")
    return values


def _closure(text: str, ends: tuple[float, float], option: str, columns: Columns) -> Floats:
    """From 0 when open to 1 when shut."""
    values = _finite(text, columns)[:, 0]
    closure = (values - ends[0]) / (ends[1] - ends[0])
    if np.abs(closure - 0.5).max() > 0.5 + _OVERSHOOT:
        raise EpisodeError(
            f"Its {text} runs from {values.min():.3g} to {values.max():.3g}, "
            f"outside --{option}-range {ends[0]:g} {ends[1]:g}."
        )
    return closure.clip(0, 1)
