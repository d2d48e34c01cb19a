"""Has the visual planner find each carry's way around tall things."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from leap_core import regions
from leap_core.arrays import Floats, Pose, Rgb
from leap_core.failures import InputError
from leap_core.primitives import CARRIES, Primitive
from leap_core.values import Frame, Route, Track
from leap_planner.visual.drawing import draw
from leap_planner.visual.planner import VisualPlanner
from leap_planner.visual.table import GOAL, START, RoutingSettings, survey
from leap_planner.visual.worlds import Task, lake

_GAP = 6  # px between a filmstrip's pictures


class Router:
    def __init__(self, settings: RoutingSettings) -> None:
        self._settings = settings
        own = settings.weights and VisualPlanner.load(Path(settings.weights))
        self._planner = own or VisualPlanner.shipped(Task.FROZENLAKE)
        if self._planner.task is not Task.FROZENLAKE:
            raise InputError(f"{settings.weights} plans {self._planner.task.value}, not frozenlake")

    def routes(
        self,
        plan: Sequence[Primitive],
        tracks: Mapping[str, Track],
        scene: Frame,
        hand: tuple[Pose, Pose],
    ) -> list[Route]:
        """One for each carry to a target, all from this frame. A refused one is the last."""
        routes, feet = [], {name: _foot(track) for name, track in tracks.items()}
        for index, primitive in enumerate(plan):
            before = plan[index - 1] if index else None
            goes_on = before and before.kind in CARRIES and before.target == primitive.target
            if primitive.kind not in CARRIES or not primitive.target or goes_on:
                continue
            thing, target, start = (
                tracks[primitive.object],
                tracks[primitive.target],
                feet[primitive.object],
            )
            goal = feet[primitive.object] = regions.centre(target.points)
            table = survey(scene, hand, thing, start, target, self._settings)
            if table is None:
                routes.append(Route(index, start, goal))
                continue
            drawn = self._planner.plan(draw(lake(table.holes, START, GOAL)))
            if drawn.problem:
                text = f"No route takes the {thing.name} past what stands before the {target.name}"
                refusal = f"{text}: {drawn.problem}."
                return [
                    *routes,
                    Route(index, start, goal, refusal=refusal, filmstrip=_strip(drawn.frames)),
                ]
            cells = np.array(drawn.cells)
            corners = cells[1:-1][np.diff(cells, 2, axis=0).any(axis=1)]
            waypoints = table.middles[corners[:, 0], corners[:, 1]]
            routes.append(Route(index, start, goal, waypoints, filmstrip=_strip(drawn.frames)))
        return routes


def _foot(track: Track) -> Floats:
    """A thing that is in the hand already is routed as if it stood on the table."""
    height = 0.0 if track.held else track.points[:, 2].min()
    return np.append(regions.centre(track.points)[:2], height)


def _strip(frames: Sequence[Rgb]) -> Rgb:
    return np.hstack([np.pad(f, ((0, 0), (0, _GAP), (0, 0)), constant_values=255) for f in frames])
