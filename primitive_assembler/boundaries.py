"""The rules' offline form: where each primitive of a recorded episode ends."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from leap_core import regions
from leap_core.arrays import Floats, Points
from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Primitive
from leap_core.values import STROKE
from primitive_assembler.recording import Flags, Recording
from primitive_assembler.rule_operators import ago, lasted, latest
from primitive_assembler.rule_run import Run, Signals, plan_signals, slot_of
from primitive_assembler.rules import Rules

MOST_FRAMES = 12_000  # searched for one primitive's end: two minutes or more
_FINGERS_MOVE = 0.003  # m
_CLOSING_TIME = 0.3  # s that fingers are taken to need, where only the command was recorded
_FRAME_SHAPES = {"tool": (4, 4), "force": (3,), "middles": (3,)}


class Boundaries(NamedTuple):
    ends: tuple[int, ...]  # the frame at which each primitive ended, as far as they did
    reason: str = ""  # why the next one did not


def find_boundaries(recording: Recording, plan: Sequence[Primitive], rules: Rules) -> Boundaries:
    ends: list[int] = []
    try:
        search = Search(recording, plan)
        for index in range(len(plan)):
            ends.append(search.end_of(index, ends[-1] + 1 if ends else 0, rules))
    except TaskError as error:
        return Boundaries(tuple(ends), error.text)
    return Boundaries(tuple(ends))


class Search:
    """An episode made ready for the rules, with stand-ins for the gripper signals that it lacks."""

    def __init__(self, recording: Recording, plan: Sequence[Primitive]) -> None:
        _check(recording)
        self.recording, self.plan = recording, plan
        self._frames = np.flatnonzero(np.diff(slot_of(recording.time), prepend=-np.inf))
        self._opening, self._closing, self._holding = gripper_signals(recording)

    def end_of(self, index: int, start: int, rules: Rules) -> int:
        """The frame at which a primitive that began at frame `start` ends, or a `TaskError`."""
        primitive, frames = self.plan[index], self.frames_from(start)
        run = Run(rules, primitive.kind)
        text = f"The recording ends before {primitive} begins."
        if len(frames):
            ended = run.ended(self.signals(index, frames[:MOST_FRAMES], frames[0]))
            if ended.any():
                return int(frames[ended.argmax()])
            text = f"The recording ends before {primitive} does: {run.unmet()}."
            if len(frames) > MOST_FRAMES:
                text = f"{primitive} does not end within {MOST_FRAMES} frames: {run.unmet()}."
        raise TaskError(FailureCode.PRIMITIVE_TIMEOUT, text)

    def frames_from(self, start: int) -> np.typing.NDArray[np.intp]:
        return self._frames[self._frames.searchsorted(start) :]

    def signals(self, index: int, frames: np.typing.NDArray[np.intp], start: int) -> Signals:
        recording, primitive = self.recording, self.plan[index]
        signals = plan_signals(self.plan, index) | {
            "time": lambda: recording.time[frames] - float(recording.time[start]),
            "position": lambda: recording.tool[frames, :3, 3],
            "orientation": lambda: recording.tool[frames, :3, :3],
            "opening": lambda: self._opening[frames],
            "closing": lambda: self._closing[frames],
            "holding": lambda: self._holding[frames],
            "has_grip_sensor": lambda: np.bool_(recording.holding is not None),
            "last_frame": lambda: frames == self._frames[-1],
        }
        force, outline = recording.force, recording.outlines.get(primitive.target)
        thing, target = map(recording.middles.get, (primitive.object, primitive.target))
        if force is not None and force.any():
            signals["force"] = lambda: force[frames]
        if thing is not None:
            signals["object"] = lambda: thing[frames]
        if thing is not None and target is not None and outline is not None and len(outline):
            signals["target"] = lambda: target[frames]
            signals["inside_target"] = lambda: _inside(outline, thing[frames] - target[frames])
        return signals


def _check(recording: Recording) -> None:
    count, faults = len(recording.time), []
    for name, values in recording.arrays().items():
        group = name.partition("/")[0]
        rows = (len(values), 3) if group == "outlines" else (count, *_FRAME_SHAPES.get(group, ()))
        if values.shape != rows:
            faults.append(f"its {name} has the shape {values.shape} instead of {rows}")
        elif not np.isfinite(values).all():
            faults.append(f"its {name} is not finite")
    if count < 2:
        faults.append("it has fewer than two frames")
    if not faults and (np.diff(recording.time) < 0).any():
        faults.append("its time runs backwards")
    if recording.opening is None and recording.closing is None and recording.holding is None:
        faults.append("it has no gripper signal")
    if faults:
        raise TaskError(FailureCode.RULE_FAILED, f"The recording cannot be cut: {faults[0]}.")


def gripper_signals(recording: Recording) -> tuple[Floats, Flags, Flags]:
    """Opening, closing and holding. Thin things shut the fingers, so shut ones count as holding."""
    time, opening = recording.time, recording.opening
    closing, holding = (
        None if flags is None else flags.astype(bool)
        for flags in (recording.closing, recording.holding)
    )
    if opening is None or np.ptp(opening) < _FINGERS_MOVE:
        closing = holding if closing is None else closing
        closing = np.zeros(len(time), dtype=bool) if closing is None else closing
        holding = lasted({}, time, closing) > _CLOSING_TIME if holding is None else holding
        return STROKE * ~closing, closing, holding
    if closing is None:
        change = opening - ago({}, time, opening, 0.3)
        shut_at_first = opening[0] < opening.max() / 2
        closing = np.append(change < 0, shut_at_first)[latest(np.abs(change) > _FINGERS_MOVE)]
    if holding is None:
        still = np.abs(opening - ago({}, time, opening, 0.1)) < _FINGERS_MOVE
        gripped = closing & still & (opening < opening.max() - _FINGERS_MOVE)
        holding = latest(gripped) > latest(~closing)
    return opening, closing, holding


def _inside(outline: Points, offsets: Points) -> Floats:
    """`regions.depth_inside` for many positions, given from the outline's middle."""
    level = 1e3 * (outline - regions.centre(outline))[:, :2]
    hull = cv2.convexHull(level.astype(np.float32))[:, 0] / 1e3
    edges = np.roll(hull, -1, axis=0) - hull
    x, y = offsets[:, :1] - hull[:, 0], offsets[:, 1:2] - hull[:, 1]
    share = ((x * edges[:, 0] + y * edges[:, 1]) / ((edges**2).sum(axis=1) + 1e-18)).clip(0, 1)
    distance = np.sqrt(
        ((x - share * edges[:, 0]) ** 2 + (y - share * edges[:, 1]) ** 2).min(axis=1)
    )
    inside = (edges[:, 0] * y > edges[:, 1] * x).all(axis=1)
    return np.asarray(np.where(inside, distance, -distance))
