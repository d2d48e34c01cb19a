"""While something is carried to a target whose middle is taken, the target is its free part."""

from collections.abc import Sequence
from dataclasses import replace

from leap_core import regions
from leap_core.arrays import Points
from leap_core.geometry import invert, transform
from leap_core.primitives import CARRIES, Kind, Primitive
from leap_core.values import Frame, Track
from mask_tracker import shapes
from mask_tracker.thing import Thing


class Landing:
    """One plan's. The spot is chosen as a carry begins, when the hand is still far from it."""

    def __init__(self, plan: Sequence[Primitive]) -> None:
        self._carries = {
            index: plan[carry]
            for carry in range(len(plan) - 1)
            if plan[carry].kind in CARRIES and plan[carry + 1].kind is Kind.PLACE
            for index in (carry, carry + 1)
        }
        self._target: Thing | None = None
        self._spot: Points | None = None  # in the target's frame, so that it moves with it

    def update(self, done: int, things: dict[str, Thing], scene: Frame) -> None:
        carry = self._carries.get(done)
        target = things.get(carry.target) if carry else None
        if target is not self._target:
            self._target, self._spot = target, None
            if carry and target and not target.virtual:
                origin = regions.centre(things[carry.object].points)
                if (spot := shapes.landing(target.points, scene, origin)) is not None:
                    self._spot = transform(invert(target.pose), spot)

    def narrow(self, track: Track) -> Track:
        if self._target is None or self._spot is None or track.name != self._target.name:
            return track
        return replace(track, points=transform(self._target.pose, self._spot), seen=None)
