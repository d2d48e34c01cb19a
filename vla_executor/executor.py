"""Turns each frame of a running primitive into a chunk that continues the one before."""

import math
from collections.abc import Mapping

import numpy as np

from leap_core import regions
from leap_core.canonical import Canonical
from leap_core.primitives import Kind, Primitive
from leap_core.progress import Progress
from leap_core.values import ArmState, Chunk, Track
from vla_executor.network import MAX_COMMITTED
from vla_executor.policy import Actions, Policy

_INSIDE_TARGET = 0.015  # m that the object's middle must be inside the target for a release
_SURE_OF_TARGET = 0.5  # confidence


class Executor:
    """One task's. `latency` is from a frame to its chunk's arrival at the arm, in seconds."""

    def __init__(self, policy: Policy, task_id: str) -> None:
        self._policy = policy
        self._task_id = task_id
        self._period = 1 / policy.contract.rate
        self._last: Chunk | None = None
        self._progress: Progress | None = None

    def step(
        self,
        index: int,
        primitive: Primitive,
        arm: ArmState,
        tracks: Mapping[str, Track],
        latency: float,
    ) -> Chunk:
        thing, target = tracks[primitive.object], tracks.get(primitive.target)
        if self._progress is None or self._last is None or self._last.primitive_index != index:
            self._progress = Progress(arm, thing.points)
        self._progress.update(arm, thing.points)
        seen = Canonical(primitive.kind, arm, thing, target, self._progress)
        # Waypoints keep to one grid, so that a new chunk repeats the committed ones exactly.
        start = (math.floor(arm.trajectory_time / self._period + 0.5) + 1) * self._period
        committed = self._committed(start, arm.trajectory_time + latency)
        actions = self._policy.act(seen, committed)
        closing = actions.gripper_closing | (arm.holding and not _may_release(seen))
        self._last = Chunk(
            task_id=self._task_id,
            primitive_index=index,
            observed_at=arm.stamp,
            start=start,
            period=self._period,
            waypoints=np.concatenate([committed.poses, actions.poses]),
            gripper_closing=np.concatenate([committed.gripper_closing, closing]),
        )
        return self._last

    def _committed(self, start: float, arrival: float) -> Actions:
        """What the arm will have begun of the last chunk by the time the next one arrives."""
        if self._last is None:
            return Actions(np.empty((0, 4, 4)), np.empty(0, dtype=bool))
        first = max(0, round((start - self._last.start) / self._period))
        count = math.ceil((arrival - start) / self._period + 1 - 1e-3)
        kept = slice(first, first + min(max(count, 0), MAX_COMMITTED))
        return Actions(self._last.waypoints[kept], self._last.gripper_closing[kept])


def _may_release(seen: Canonical) -> bool:
    """Whatever the policy says, only a place lets go, and only where the masks show the target."""
    return (
        seen.kind is Kind.PLACE
        and seen.target is not None
        and seen.target.confidence > _SURE_OF_TARGET
        and regions.depth_inside(seen.target.points, regions.centre(seen.object.points))
        > _INSIDE_TARGET
    )
