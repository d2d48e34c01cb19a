"""The supervisor's checks on a running task. They run with the switch monitor, on every frame."""

from collections.abc import Mapping

import cv2
import numpy as np

from leap_core import regions
from leap_core.arrays import Floats
from leap_core.failures import FailureCode, TaskError, Undone
from leap_core.primitives import RELEASES, Kind, Primitive
from leap_core.progress import Progress
from leap_core.values import LOST_BELOW, ArmState, Track
from primitive_assembler import results

# Seconds of trajectory time:
_SECOND_LOOK = 1.0  # after a rule has ended a primitive, in which the hand may uncover the result
_LET_GO = 2.5  # after the fingers have lost their hold, until the result is due
_EMPTY = 2.0  # for which the fingers may stay shut on nothing
_SETTLED = 0.25  # for which a target that has gone out of sight must stand still

_SHUT = 0.006  # m between the fingers
_MOVED = 0.04  # m
_STILL = 0.006  # m from frame to frame
_SLIVER = 0.35  # of a target's footprint
_FEWER = 0.55  # of a drawer's points that showed at first: its cabinet's walls pass for some
_TALL, _LOWER = 0.06, 0.015  # m: a thing that can fall over, and how much lower it is then
_GRIPPING = (Kind.GRASP, Kind.PULL, Kind.ROTATE)
_LASTING = (*RELEASES, Kind.PUSH, Kind.PULL, Kind.ROTATE)


class Outcomes:
    """One task's, through all its attempts. Every method but `begin` may raise `TaskError`."""

    def __init__(self, drawer_open: float) -> None:
        self._drawer_open = drawer_open
        self._achieved: dict[Primitive, Floats] = {}  # with the middle of its thing then
        self._heights: dict[str, float] = {}
        self._targets: dict[str, _TargetWatch] = {}

    def new_attempt(self) -> None:
        self._targets.clear()

    def begin(self, primitive: Primitive, arm: ArmState, tracks: Mapping[str, Track]) -> None:
        self._primitive, self._first = primitive, tracks[primitive.object].points
        self._progress = Progress(arm, self._first)
        self._turned_at = regions.centre(self._first)
        self._due = self._let_go_at = self._empty_since = np.inf
        self._had_hold = primitive.kind in (*RELEASES, Kind.TWIST)
        self._targets.pop(primitive.object, None)
        # The plan itself now moves these on, as when it shuts the drawer that it has filled.
        self._achieved = {
            done: middle
            for done, middle in self._achieved.items()
            if primitive.object not in (done.object, done.target)
            and primitive.target != done.object
        }

    def confirm(self, arm: ArmState, tracks: Mapping[str, Track], *, ended: bool) -> bool:
        """Take in a frame. `ended` is the rule's word; True is returned once the result shows."""
        primitive, now = self._primitive, arm.trajectory_time
        thing, target = tracks[primitive.object], tracks.get(primitive.target)
        self._remember(arm, thing)
        self._watch_thing(arm, thing)
        if target is not None:
            self._watch_target(target, now)
        if ended:
            self._due = min(self._due, now + _SECOND_LOOK)
        deadline = min(self._due, self._let_go_at + _LET_GO)
        if self._due == np.inf and now < deadline:
            return False
        history = self._first, self._progress, self._turned_at
        seen = results.Evidence(primitive.kind, arm, thing, target, *history, self._drawer_open)
        if fault := results.fault(seen):
            if now >= deadline:
                raise TaskError(FailureCode.OUTCOME_FAILED, fault)
            return False
        if self._due < np.inf and primitive.kind in _LASTING:
            self._achieved[primitive] = regions.centre(thing.points)
        return bool(self._due < np.inf)

    def review(self, tracks: Mapping[str, Track]) -> None:
        """At the end of a plan, what was achieved before must not be contradicted."""
        for primitive, middle in self._achieved.items():
            thing, target = tracks[primitive.object], tracks.get(primitive.target)
            moved = float(np.linalg.norm(regions.centre(thing.points) - middle)) > _MOVED / 2
            # A thing may shift on its target, and a target may be taken from under it.
            if target is not None and (moved or target.seen is not None):
                moved = bool(results.misplacement(thing, target))
            if moved or thing.confidence < LOST_BELOW:
                del self._achieved[primitive]
                raise Undone(primitive, f"The {thing.name} is no longer as {primitive} left it.")

    def _remember(self, arm: ArmState, thing: Track) -> None:
        progress, now = self._progress, arm.trajectory_time
        turn = progress.peak_turn
        progress.update(arm, thing.points)
        if progress.peak_turn > turn:
            self._turned_at = regions.centre(thing.points)
        self._had_hold |= arm.holding and self._primitive.kind in (Kind.PULL, Kind.ROTATE)
        let_go = self._had_hold and not arm.holding
        self._let_go_at = min(self._let_go_at, now) if let_go else np.inf
        empty = arm.gripper_closing and not arm.holding and arm.gripper_opening < _SHUT
        self._empty_since = min(self._empty_since, now) if empty else np.inf

    def _watch_thing(self, arm: ArmState, thing: Track) -> None:
        kind = self._primitive.kind
        if kind in _GRIPPING and arm.trajectory_time - self._empty_since > _EMPTY:
            raise TaskError(
                FailureCode.OUTCOME_FAILED, f"The fingers have missed the {thing.name}."
            )
        if kind in (Kind.GRASP, *RELEASES) and not thing.held:
            height = float(np.ptp(thing.points[:, 2]))
            upright = self._heights.setdefault(thing.name, height)
            if upright > _TALL and height < upright - _LOWER:
                raise TaskError(FailureCode.IRREVERSIBLE, f"The {thing.name} has fallen over.")

    def _watch_target(self, target: Track, now: float) -> None:
        if target.stale or target.seen is None:
            self._targets.pop(target.name, None)
        elif target.name not in self._targets:
            self._targets[target.name] = _TargetWatch(target, now)
        elif self._targets[target.name].is_gone(target, now):
            text = f"The {target.name} has moved, and little of it shows any more."
            raise TaskError(FailureCode.SCENE_CHANGED, text)


class _TargetWatch:
    """The policy follows a target that moves, but must not follow a drawer into its cabinet."""

    def __init__(self, target: Track, now: float) -> None:
        self._first = self._last = regions.centre(target.points)
        self._area, self._fine_at = _area(target.points), now
        self._shown = len(target.points[target.seen]) * results.is_drawer(target)

    def is_gone(self, target: Track, now: float) -> bool:
        middle, shown = regions.centre(target.points), target.points[target.seen]
        if (
            np.linalg.norm(middle - self._first) < _MOVED
            or np.linalg.norm(middle - self._last) > _STILL
            or (_area(shown) > _SLIVER * self._area and len(shown) > _FEWER * self._shown)
        ):
            self._fine_at = now
        self._last = middle
        return now - self._fine_at > _SETTLED


def _area(points: Floats) -> float:
    if len(points) < 3:
        return 0.0
    return float(cv2.contourArea(cv2.convexHull((1e3 * points[:, :2]).astype(np.float32))))
