"""One task's masks: grounded once, tracked through every attempt, and found again after a loss."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from leap_core.failures import TaskError
from leap_core.primitives import Kind, Primitive, named_things
from leap_core.values import LOST_BELOW, ArmState, Frame, Track
from mask_tracker import finding_again
from mask_tracker.grounder import Grounder
from mask_tracker.keyframes import Keyframes
from mask_tracker.landing import Landing
from mask_tracker.names import is_relative, not_found, split_beside
from mask_tracker.reshaping import Reshaper
from mask_tracker.segmenter import Box
from mask_tracker.thing import SURE, Sighting, Thing
from mask_tracker.tracker import Tracker

_DOUBTED = 0.55  # confidence
_RETRY_PERIOD = 0.3  # s of doubt before each new search
_MOST_SEARCHES = 6  # for each name in an attempt


class TaskMasks:
    """A name keeps its thing for the whole task, wherever that goes.

    `done` is the number of the plan's primitives that have ended; the caller keeps it up to date.
    """

    def __init__(
        self,
        grounder: Grounder,
        names: Sequence[str],
        chosen: Mapping[str, Box],
        scene: Frame,
        arm: ArmState,
        keyframes: Keyframes | None = None,
        lockstep_latency: float = 0.0,
    ) -> None:
        self._grounder = grounder
        self._latency = lockstep_latency
        self._tracker = Tracker([], arm, keyframes)
        self._recognisable: dict[str, Sighting] = {}
        self._sought_blind: set[Thing] = set()
        self._ground(names, chosen, scene)
        self.follow([])

    def follow(self, plan: Sequence[Primitive]) -> None:
        """Keep the shapes up to date for this plan, as its primitives change them."""
        self._plan, self.done = plan, 0
        self._reshaper = Reshaper(plan, self._new_shape, self._latency)
        self._landing = Landing(plan)
        self._doubted_at: dict[str, float] = {}
        self._searches: Counter[str] = Counter()
        self._tracker.restart_keyframes()

    def resume(self, plan: Sequence[Primitive], scene: Frame, arm: ArmState) -> None:
        """Look at the scene anew for another attempt. Raises `TaskError` if a thing is gone."""
        self._tracker.look(scene, arm)
        things, unfinished = self._tracker.things, named_things(self._plan[self.done :])
        held, new = next((thing for thing in things.values() if thing.held), None), []
        for name in named_things(plan):
            if held and name == f"next to the {held.name}":
                self._tracker.add([finding_again.spot_for(held, name, scene)], scene.stamp)
            elif name not in things or (split_beside(name)[0] and name not in unfinished):
                new.append(name)  # "the thing on the plate" is whatever lies there now
            elif not things[name].virtual and not things[name].held:
                self._look_again(name, scene, reached_for=_reaches_for(plan, name))
        self._ground(new, {}, scene)
        self.follow(plan)

    def correct(self, name: str, box: Box, scene: Frame) -> None:
        self._ground([name], {name: box}, scene)

    def update(self, scene: Frame, wrist: Frame | None, arm: ArmState) -> list[Track]:
        self._tracker.update(scene, arm, wrist)
        things = self._tracker.things
        self._tracker.add(self._reshaper.update(self.done, things, scene), scene.stamp)
        for name in named_things(self._plan[self.done :]) if self._plan else things:
            self._recover(things[name], scene)
        self._landing.update(self.done, things, scene)
        return self.tracks(scene, wrist)

    def tracks(self, scene: Frame, wrist: Frame | None) -> list[Track]:
        """Draws the masks in these frames, and learns nothing from them."""
        tracks = self._tracker.tracks(scene.stamp, (scene, wrist) if wrist else (scene,))
        return [
            replace(track, stale=self._reshaper.is_stale(track.name, scene.stamp))
            for track in map(self._landing.narrow, tracks)
        ]

    def _ground(self, names: Sequence[str], chosen: Mapping[str, Box], scene: Frame) -> None:
        sightings = self._grounder.find(names, scene, chosen)
        self._tracker.add(sightings, scene.stamp)
        for sighting in sightings:
            # "The left cup", or a clicked one, is not asked for again: that could give its twin.
            if sighting.name in chosen or is_relative(sighting.name):
                self._recognisable.pop(sighting.name, None)
            else:
                self._recognisable[sighting.name] = sighting

    def _look_again(self, name: str, scene: Frame, *, reached_for: bool) -> None:
        thing, changed = self._tracker.things[name], self._reshaper.changed
        if thing.confidence < SURE and self._search(thing, scene):
            return
        # A pull or push that failed has changed its thing too; the plan says which way.
        opened = changed.get(name)
        shape = finding_again.left_showing(thing, scene) if not opened else None
        if shape is None and opened is not None:
            shape = self._new_shape(thing, scene, opened)
        if shape:
            self._tracker.add([shape], scene.stamp)
            return
        if thing.confidence >= LOST_BELOW:
            return
        # The arm itself may hide what it has dropped, so it may start back towards that once.
        if not reached_for or thing in self._sought_blind:
            raise not_found(name, "it has left its place, and I see it nowhere else")
        self._sought_blind.add(thing)

    def _recover(self, thing: Thing, scene: Frame) -> None:
        """If it stays lost, the switch monitor says so."""
        name = thing.name
        found = finding_again.by_colour(thing, scene) if thing.confidence < _DOUBTED else None
        if found and thing.jump(scene, found.points, thing.pose):
            thing.relocate(scene, np.zeros(3))
        if thing.confidence >= _DOUBTED:
            self._doubted_at.pop(name, None)
        elif scene.stamp - self._doubted_at.setdefault(name, scene.stamp) > _RETRY_PERIOD - 1e-3:
            self._doubted_at[name] = scene.stamp
            self._searches[name] += 1
            if self._searches[name] <= _MOST_SEARCHES:
                self._search(thing, scene)

    def _search(self, thing: Thing, scene: Frame) -> bool:
        """Take it up in a new shape, as when it has tumbled."""
        found = finding_again.by_colour(thing, scene) if finding_again.is_small(thing) else None
        known = self._recognisable.get(thing.name)
        if found is None and known and thing.confidence < LOST_BELOW:
            with suppress(TaskError):
                (named,) = self._grounder.find([thing.name], scene)
                found = named if finding_again.same_colour(named, known) else None
        return found is not None and self._tracker.replace(found, scene.stamp)

    def _new_shape(self, thing: Thing, scene: Frame, opened: bool) -> Sighting | None:
        by_name = thing.name in self._recognisable
        return finding_again.new_shape(self._grounder, thing, scene, by_name=by_name, opened=opened)


def _reaches_for(plan: Sequence[Primitive], name: str) -> bool:
    return plan[0].kind is Kind.GRASP and plan[0].object == name
