"""Turns each frame of a running primitive into a chunk that continues the one before."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from leap_core import regions
from leap_core.arrays import Rgb
from leap_core.canonical import Canonical
from leap_core.contract import policy_failure
from leap_core.failures import FailureCode, TaskError
from leap_core.geometry import angle_between
from leap_core.primitives import RELEASES, Kind, Primitive
from leap_core.progress import Progress
from leap_core.values import ArmState, Chunk, Route, Track
from vla_executor.actions import Actions, no_actions
from vla_executor.network import MAX_COMMITTED
from vla_executor.policy import Policy
from vla_executor.routes import RouteFollower

_INSIDE_TARGET = 0.015  # m that the object's middle must be inside the target for a release
_SURE_OF_TARGET = 0.5  # confidence
_FROZEN_AFTER = 4.0  # s of trajectory time
_LEFT_BEHIND = 0.05  # m between the tool and its reference
_TURNED_AWAY = 0.25  # rad
_CONTACT = 5.0  # N
_STILL = 0.005  # m, and about rad


@dataclass(frozen=True, eq=False)
class Moment:
    """One frame of a running primitive."""

    index: int
    primitive: Primitive
    arm: ArmState
    tracks: Mapping[str, Track]
    pictures: tuple[Rgb, Rgb] | None = None  # scene and wrist, for policies that take them
    following: Kind | None = None  # the next primitive's


class Executor:
    """One task's.

    With `direct`, the policy gets that whole instruction and no masks. With `blocking`, it is
    asked only when the arm has run out of actions, and that many seconds of its answer are run.
    """

    def __init__(self, policy: Policy, task_id: str, direct: str = "", blocking: float = 0.0):
        self._policy = policy
        self._task_id = task_id
        self._direct = direct
        self._period = 1 / policy.contract.rate
        self._run = math.ceil(blocking / self._period - 1e-6)
        self._planned, self._start = no_actions(policy.contract), 0.0
        self._index = -1
        self._progress: Progress | None = None
        self._last_change: ArmState | None = None
        self.follow([])

    def follow(self, routes: Sequence[Route]) -> None:
        self._follower = RouteFollower(routes)

    def step(self, moment: Moment, latency: float) -> Chunk | None:
        """`latency` is from the frame to its chunk's arrival at the arm. None: nothing new."""
        arm, seen = moment.arm, self._canonical(moment)
        self._check_progress(arm)
        # Waypoints keep to one grid, so that a new chunk repeats the committed ones exactly.
        start = (math.floor(arm.trajectory_time / self._period + 0.5) + 1) * self._period
        planned = self._planned[max(0, round((start - self._start) / self._period)) :]
        if len(planned) and _held_back(arm, planned):
            planned = no_actions(self._policy.contract)
        if self._run and len(planned):
            return None
        # Counted from where the arm really is: one that stood still has executed nothing.
        begun = math.ceil((arm.trajectory_time + latency - start) / self._period + 1 - 1e-3)
        most = MAX_COMMITTED if self._policy.contract.takes_points else len(planned)
        committed = min(max(begun, 0), most, len(planned))
        fresh = self._policy.act(seen, planned, committed)[: self._run or None]
        if arm.holding and not self._direct and not _may_release(seen):
            fresh = Actions(fresh.waypoints, np.ones(len(fresh), dtype=bool))
        self._planned, self._start = planned[:committed] + fresh, start
        timing = arm.stamp, start, self._period
        actions = self._planned.waypoints, self._planned.gripper_closing
        return Chunk(self._task_id, moment.index, *timing, *actions)

    def _canonical(self, moment: Moment) -> Canonical:
        primitive, arm = moment.primitive, moment.arm
        thing, target = moment.tracks[primitive.object], moment.tracks.get(primitive.target)
        if self._progress is None or self._index != moment.index:
            self._index, self._progress = moment.index, Progress(arm, thing.points)
        self._progress.update(arm, thing.points)
        context = self._progress, moment.pictures, self._direct
        if waypoint := self._follower.waypoint(moment.index, primitive, thing, target):
            return Canonical(Kind.MOVE, arm, thing, waypoint, *context)
        return Canonical(primitive.kind, arm, thing, target, *context, moment.following)

    def _check_progress(self, arm: ArmState) -> None:
        last = self._last_change
        if (
            last is None
            or np.abs(arm.reference - last.reference).max() > _STILL
            or arm.gripper_closing != last.gripper_closing
        ):
            self._last_change = arm
        elif arm.trajectory_time - last.trajectory_time > _FROZEN_AFTER:
            if np.linalg.norm((arm.reference - arm.tool)[:3, 3]) > _LEFT_BEHIND:
                raise policy_failure("got no further, as the arm did not follow; a dry run ends so")
            text = f"The policy is frozen: it has moved nothing for {_FROZEN_AFTER:g} s."
            raise TaskError(FailureCode.STALLED, text)


def _held_back(arm: ArmState, planned: Actions) -> bool:
    """Whether a contact has kept the arm from its path. Going on from there would be a lunge."""
    ahead = planned.waypoints[0]
    if ahead.shape != arm.reference.shape or np.linalg.norm(arm.force) < _CONTACT:
        return False
    distance = np.linalg.norm((ahead - arm.reference)[:3, 3])
    return bool(distance > _LEFT_BEHIND or angle_between(ahead, arm.reference) > _TURNED_AWAY)


def _may_release(seen: Canonical) -> bool:
    """Whatever the policy says, what is carried is let go only where the masks show its target."""
    if seen.kind in (Kind.TWIST, Kind.PULL, Kind.ROTATE):
        return seen.target is None  # a knob, a drawer or a lid, which cannot fall
    return (
        seen.kind in RELEASES
        and seen.target is not None
        and seen.target.confidence > _SURE_OF_TARGET
        and regions.depth_inside(seen.target.points, regions.centre(seen.object.points))
        > _INSIDE_TARGET
    )
