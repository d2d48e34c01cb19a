"""What each primitive must have brought about, judged from the gripper, the masks and the force.

A rule says that a motion is over. These say whether it worked: each gives a sentence, or "".
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leap_core import regions
from leap_core.arrays import Floats, Mask, Points
from leap_core.primitives import CARRIES, RELEASES, Kind
from leap_core.progress import Progress
from leap_core.values import ArmState, Track

_SURE = 0.6  # confidence
_SHOWS = 0.06  # share of a thing's points
_GLIMPSED = 0.01  # of a pushed thing: the hand is before it, and the rest may have slid from sight
_MOVED = 0.02  # m
_NEARBY = 0.06  # m from a thing's middle, where its support is looked for
_GAP = (-0.012, 0.022)  # m from a thing's lowest known point down to its support
_SUNK = 0.008  # m below the target's rim
_FRONT = 0.018  # m: what shows of a shut drawer, with the error of its track
_ROUGHLY = 0.035  # m to which its length is known, if its mask took in some of the cabinet
_HIDDEN_FOOT = 0.15  # share of a thing's height that its first mask may have missed
_STRAY = 3  # points
_TOUCH = 4.0  # N
_AT_SURFACE = 0.03  # m
_TURNED = {Kind.TWIST: 0.9, Kind.ROTATE: 0.7, Kind.TILT: 0.6}  # rad


@dataclass(frozen=True, eq=False)
class Evidence:
    """The present frame, and what has happened since the primitive began."""

    kind: Kind
    arm: ArmState
    thing: Track
    target: Track | None
    first_points: Points
    progress: Progress
    turned_at: Floats  # the thing's middle, when the hand had turned it farthest
    drawer_open: float


def fault(seen: Evidence) -> str:
    return _CHECKS[seen.kind](seen)


def misplacement(thing: Track, target: Track) -> str:
    """Why the thing, where it is tracked, does not rest on the target."""
    middle, heights = regions.centre(thing.points), thing.points[:, 2]
    if regions.depth_inside(target.points, middle) <= 0:
        return f"The {thing.name} is not at the {target.name}."
    near = np.linalg.norm(target.points[:, :2] - middle[:2], axis=1) < _NEARBY
    levels, foot = target.points[near, 2], heights.min() - _HIDDEN_FOOT * np.ptp(heights)
    touching = (np.percentile(heights, 1) - levels > _GAP[0]) & (foot - levels < _GAP[1])
    if near.any() and not touching.any():
        return f"The {thing.name} does not rest on the {target.name}."
    return ""


def is_drawer(thing: Track) -> bool:
    return "drawer" in thing.name.casefold().split()


def _unseen(thing: Track, least: float = _SHOWS) -> str:
    if thing.confidence < _SURE:
        return f"The {thing.name} is not where it should be."
    if thing.seen is not None and thing.seen.mean() < least:
        return f"The camera does not see the {thing.name} where it should be."
    return ""


def _held(seen: Evidence) -> str:
    if not seen.arm.holding:
        return f"The {seen.thing.name} is not in the gripper."
    return "" if seen.thing.held else f"The gripper holds something, but not the {seen.thing.name}."


def _placed(seen: Evidence) -> str:
    thing, target = seen.thing, seen.target
    if seen.arm.holding:
        return f"The {thing.name} is still in the gripper."
    if target is None:
        return _unseen(thing)
    if reason := _unseen(thing) or _unseen(target, 0.0) or misplacement(thing, target):
        return reason
    on_top = thing.points[:, 2].min() > np.percentile(target.points[:, 2], 95) - _SUNK
    if seen.kind is Kind.INSERT and on_top and target.seen is not None:
        return f"The {thing.name} has not gone into the {target.name}."
    return ""


def _slid(seen: Evidence) -> str:
    thing, shift = seen.thing, seen.progress.object_shift
    if reason := _unseen(thing, _GLIMPSED if seen.kind is Kind.PUSH else _SHOWS):
        return reason
    if np.linalg.norm(shift[:2]) < _MOVED:
        return f"The {thing.name} has not moved."
    if not is_drawer(thing):
        return ""
    way, body = _runner(seen.first_points, shift)
    if seen.kind is Kind.PULL:
        back, front = np.percentile(seen.first_points[body] @ way, (5, 95))
        opening = float(shift @ way + front - back)
        short = opening < seen.drawer_open
        return f"The {thing.name} is only {100 * opening:.0f} cm open." if short else ""
    # A shut drawer shows nothing behind its front.
    depths = thing.points @ way - float(np.percentile(thing.points[body] @ way, 3))
    showing = body & (depths > _FRONT) & (thing.seen if thing.seen is not None else False)
    is_open = int(showing.sum()) > _STRAY
    # Some of its back shows through the gap, and was never out.
    left = float(np.percentile(depths[body], 85) - shift @ way)
    if (showing & (depths > left + _ROUGHLY)).sum() > _STRAY:
        # What has slid inside seems to show, so the cabinet passes for it: go by the travel alone.
        is_open = left > _ROUGHLY
    return f"The {thing.name} still stands open." if is_open else ""


def _runner(points: Points, shift: Floats) -> tuple[Floats, Mask]:
    """The direction of a drawer's own edge along which it moved, and its points but the handle."""
    way = regions.edge_along(points, shift)
    across = (points - regions.centre(points)) @ np.cross((0, 0, 1), way)
    return way, np.abs(across) >= np.ptp(across) / 4


def _pressed(seen: Evidence) -> str:
    points, at = seen.thing.points, seen.progress.pressed_at
    if seen.progress.peak_force < _TOUCH:
        return f"The hand has not touched the {seen.thing.name}."
    on_it = regions.depth_inside(points, at) > 0 and abs(at[2] - points[:, 2].max()) < _AT_SURFACE
    return "" if on_it else f"The hand has pressed on something other than the {seen.thing.name}."


def _turned(seen: Evidence) -> str:
    turn, thing, target = seen.progress.peak_turn, seen.thing, seen.target
    if turn < _TURNED[seen.kind]:
        return f"The {thing.name} has turned only {np.degrees(turn):.0f}°."
    if seen.kind is Kind.ROTATE:
        back = np.linalg.norm(regions.centre(thing.points) - seen.turned_at) > _MOVED
        return _unseen(thing) or (f"The {thing.name} has swung back." if back else "")
    if (
        seen.kind is Kind.TILT
        and target
        and regions.depth_inside(target.points, seen.turned_at) < 0
    ):
        return f"The {thing.name} was not over the {target.name}."
    return _held(seen) if seen.kind is Kind.TILT else ""


_CHECKS: dict[Kind, Callable[[Evidence], str]] = {
    **dict.fromkeys((Kind.GRASP, *CARRIES), _held),
    **dict.fromkeys(RELEASES, _placed),
    **dict.fromkeys((Kind.PUSH, Kind.PULL), _slid),
    **dict.fromkeys(_TURNED, _turned),
    Kind.PRESS: _pressed,
}
