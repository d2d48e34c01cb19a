"""Steps through a plan as the rules say."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import Field

from leap_core import regions
from leap_core.failures import FailureCode, TaskError
from leap_core.files import Strict
from leap_core.primitives import CARRIES, NEEDS_A_FULL_HAND, Primitive, needed_whole
from leap_core.values import LOST_BELOW, ArmState, Track
from primitive_assembler.outcomes import Outcomes
from primitive_assembler.rules import Rules
from primitive_assembler.window import Switch

_PATIENCE = 1.0  # s of trajectory time for which a mask may be in doubt
_DROPPED = 0.25  # s without a grip: an empty hand should not go on down to the target
_IN_HAND = 0.07  # m from the tool


class MonitorSettings(Strict):
    rules: str = Field(default="", description="Python file of rules; empty for the shipped one")
    primitive_timeout: float = Field(
        default=15.0, gt=0, le=600, description="Longest primitive, s of trajectory time"
    )
    drawer_open: float = Field(
        default=0.095, gt=0, le=1, description="A pulled drawer counts as open from here, m"
    )


class SwitchMonitor:
    """`index` is the running primitive. It passes the end of the plan when the last one ends.

    With `outcomes`, a primitive ends only once its result shows. While `waiting`, the tracker is
    still looking for a new shape that the primitive needs, and the arm must not move.
    """

    def __init__(
        self,
        plan: Sequence[Primitive],
        rules: Rules,
        timeout: float,
        outcomes: Outcomes | None = None,
    ) -> None:
        for primitive in plan:
            rules.require(primitive.kind)
        self.plan = plan
        self.index = 0
        self.waiting = False
        self._outcomes = outcomes
        if outcomes:
            outcomes.new_attempt()
        self._rules = rules
        self._timeout = timeout
        self._switch: Switch | None = None
        self._sure_at = 0.0

    @property
    def finished(self) -> bool:
        return self.index == len(self.plan)

    def update(self, arm: ArmState, tracks: Mapping[str, Track]) -> bool:
        """Take in a frame, and say whether a primitive ended with it."""
        primitive = self.plan[self.index]
        thing, target = tracks[primitive.object], tracks.get(primitive.target)
        self.waiting = self.waiting and self._needs_new_shape(tracks)
        if self.waiting:
            return False
        if self._switch is None:
            _check_hand(primitive, arm, thing)
            self._switch = Switch(self._rules, self.plan, self.index)
            self._sure_at = arm.trajectory_time
            if self._outcomes:
                self._outcomes.begin(primitive, arm, tracks)
        ended = self._switch.update(arm, thing.points, target.points if target else None)
        doubt = _doubt(primitive, arm, [thing, target] if target else [thing])
        if not doubt:
            self._sure_at = arm.trajectory_time
        elif arm.trajectory_time - self._sure_at > (
            _DROPPED if _empty(primitive, arm) else _PATIENCE
        ):
            raise TaskError(FailureCode.OBJECT_LOST, doubt)
        if self._outcomes:
            ended = self._outcomes.confirm(arm, tracks, ended=ended and not doubt)
        if ended and not doubt:
            self.index += 1
            self._switch = None
            if not self.finished:
                self.waiting = self._needs_new_shape(tracks)
            elif self._outcomes:
                self._outcomes.review(tracks)
            return True
        if self._switch.elapsed > self._timeout:
            text = f"{primitive} did not end within {self._timeout:g} s."
            raise TaskError(FailureCode.PRIMITIVE_TIMEOUT, text)
        return False

    def _needs_new_shape(self, tracks: Mapping[str, Track]) -> bool:
        return any(tracks[name].stale for name in needed_whole(self.plan[self.index]))


def _check_hand(primitive: Primitive, arm: ArmState, thing: Track) -> None:
    """An earlier task may have left something in the gripper, which nothing here will let go of."""
    elsewhere = np.linalg.norm(regions.centre(thing.points) - arm.tool[:3, 3]) > _IN_HAND
    if arm.holding and elsewhere and not thing.held and primitive.kind not in NEEDS_A_FULL_HAND:
        text = f"The gripper holds something other than the {thing.name}; put that down first."
        raise TaskError(FailureCode.NOT_READY, text)


def _empty(primitive: Primitive, arm: ArmState) -> bool:
    return primitive.kind in CARRIES and not arm.holding


def _doubt(primitive: Primitive, arm: ArmState, tracks: Sequence[Track]) -> str:
    if _empty(primitive, arm):
        return f"The {primitive.object} is no longer in the gripper."
    lost = [track.name for track in tracks if track.confidence < LOST_BELOW]
    return f"The camera has lost the {lost[0]}." if lost else ""
