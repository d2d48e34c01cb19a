"""One task's masks: grounded once, tracked, and grounded again after a loss."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
from scipy.spatial import KDTree

from leap_core.failures import TaskError
from leap_core.values import LOST_BELOW, ArmState, Frame, Track
from mask_tracker.grounder import Grounder
from mask_tracker.keyframes import Keyframes
from mask_tracker.names import is_relative
from mask_tracker.segmenter import Box
from mask_tracker.tracker import Sighting, Tracker

_RETRY_PERIOD = 0.3  # s of being lost before each new search
_MOST_SEARCHES = 6  # for each name in a task
_SAME_COLOUR = 0.04  # in chromaticity


class TaskMasks:
    def __init__(
        self,
        grounder: Grounder,
        names: Sequence[str],
        chosen: Mapping[str, Box],
        scene: Frame,
        arm: ArmState,
        keyframes: Keyframes | None = None,
    ) -> None:
        self._grounder = grounder
        sightings = grounder.find(names, scene, chosen)
        self._tracker = Tracker(sightings, arm, keyframes)
        # "The left cup", or a clicked one, could now be its twin: such a loss ends the task.
        self._recognisable = {
            sighting.name: sighting
            for sighting in sightings
            if sighting.name not in chosen and not is_relative(sighting.name)
        }
        self._sure_at = dict.fromkeys(names, scene.stamp)
        self._searches: Counter[str] = Counter()

    def update(self, scene: Frame, wrist: Frame, arm: ArmState) -> list[Track]:
        self._tracker.update(scene, arm, wrist)
        for track in self._tracker.tracks(scene.stamp):
            if track.confidence >= LOST_BELOW:
                self._sure_at[track.name] = scene.stamp
            elif scene.stamp - self._sure_at[track.name] > _RETRY_PERIOD - 1e-3:
                self._sure_at[track.name] = scene.stamp
                self._search(track.name, scene)
        return self._tracker.tracks(scene.stamp, (scene, wrist))

    def _search(self, name: str, scene: Frame) -> None:
        self._searches[name] += 1
        if name in self._recognisable and self._searches[name] <= _MOST_SEARCHES:
            with suppress(TaskError):  # it stays lost, and the switch monitor says so
                (found,) = self._grounder.find([name], scene)
                if _same_colour(found, self._recognisable[name]):
                    self._tracker.replace(found, scene.stamp)


def _same_colour(found: Sighting, before: Sighting) -> bool:
    """Colour by colour, not on average: from elsewhere, its faces show in other proportions."""
    if found.pixels is None or before.pixels is None:
        return False
    new, old = (p / (p.sum(axis=1, keepdims=True) + 1.0) for p in (found.pixels, before.pixels))
    return bool(np.mean(KDTree(old).query(new)[0] < _SAME_COLOUR) > 0.8)
