"""Grounds a thing again after the arm has changed what shows of it, while frames keep flowing.

A shut drawer is only its front, and an open one is a tray. A plate shows whole once it is cleared.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from leap_core import regions
from leap_core.primitives import RELEASES, RESHAPES, Kind, Primitive, named_things, needed_whole
from leap_core.values import Frame
from mask_tracker.thing import Sighting, Thing

_CLEAR = 0.03  # share of a thing's room that something may stand in front of
_ABOVE = 0.03  # m over a thing's top, from where what hides it is taken for the arm
_LONGEST_WAIT = 3.0  # s that the arm stands for an answer; it latches a stop at `hold_time`
_ROUNDING = 1e-4  # s

# Finds a thing's new shape in a frame. The flag says that it was opened or uncovered.
Look = Callable[[Thing, Frame, bool], Sighting | None]


@dataclass(eq=False)
class _Change:
    name: str
    primitive: int  # the one that completes it
    opened: bool
    asked_at: float | None = None
    answer: "Future[Sighting | None] | None" = None


class Reshaper:
    """One plan's. With a `latency`, only the frames' stamps decide when an answer applies."""

    def __init__(self, plan: Sequence[Primitive], look: Look, latency: float) -> None:
        self._plan, self._look, self._latency = plan, look, latency
        self._changes: list[_Change] = []
        self._worker = ThreadPoolExecutor(1, "reshaping")
        self._done = -1

    @property
    def changed(self) -> dict[str, bool]:
        """The things that still have an old shape, and whether each was opened or uncovered."""
        return {c.name: c.opened for c in self._changes if c.primitive <= self._done}

    def is_stale(self, name: str, stamp: float) -> bool:
        """Whether a primitive that needs this thing's shape should wait."""
        patience = max(_LONGEST_WAIT, self._latency)
        return any(
            change.asked_at is None or stamp - change.asked_at < patience
            for change in self._changes
            if change.name == name and change.primitive <= self._done
        )

    def update(self, done: int, things: dict[str, Thing], scene: Frame) -> list[Sighting]:
        """`done` primitives have ended. Returns the new shapes that are ready."""
        # A primitive that still waits for a shape has not begun, and changes nothing yet.
        needed = needed_whole(self._plan[done]) if done < len(self._plan) else []
        waits = any(change.name in needed and change.primitive < done for change in self._changes)
        while self._done < min(done - waits, len(self._plan) - 1):
            self._done += 1
            self._note_changes(things)
        ready: list[Sighting] = []
        for change in list(self._changes):
            name = change.name
            if change.primitive >= done or name not in named_things(self._plan[done:]):
                continue
            if change.answer is None or change.asked_at is None:
                if name in needed or _is_clear(things[name], scene):
                    job = things[name].snapshot(), scene, change.opened
                    change.answer = self._worker.submit(self._look, *job)
                    change.asked_at = scene.stamp
            elif self._has_come(change.answer, scene.stamp - change.asked_at):
                self._changes.remove(change)
                ready += filter(None, [change.answer.result()])
        return ready

    def _has_come(self, answer: "Future[Sighting | None]", waited: float) -> bool:
        return waited > self._latency - _ROUNDING if self._latency else answer.done()

    def _note_changes(self, things: dict[str, Thing]) -> None:
        index, plan = self._done, self._plan
        primitive = plan[index]
        if primitive.kind in RESHAPES:
            self._changes.append(_Change(primitive.object, index, primitive.kind is not Kind.PUSH))
        release = next((i for i in range(index, len(plan)) if plan[i].kind in RELEASES), None)
        if primitive.kind is Kind.GRASP and release is not None:
            middle = regions.centre(things[primitive.object].points)
            for name, below in things.items():
                under = regions.depth_inside(below.points, middle) > 0
                if under and not below.virtual and regions.centre(below.points)[2] < middle[2]:
                    self._changes.append(_Change(name, release, opened=True))


def _is_clear(thing: Thing, scene: Frame) -> bool:
    if scene.depth is None:
        return True
    points = thing.swept
    pixels, depths = scene.camera.project(points)
    nearest = ndimage.map_coordinates(scene.depth, pixels.T[::-1], order=0)
    heights = scene.camera.unproject(pixels[:, 0], pixels[:, 1], nearest)[:, 2]
    hidden = (nearest > 0) & (nearest < depths) & (heights > points[:, 2].max() + _ABOVE)
    return bool(np.mean(hidden) < _CLEAR)
