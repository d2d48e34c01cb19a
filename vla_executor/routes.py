"""Shows the policy a route's waypoints, one after another, in place of a carry's target."""

from collections.abc import Sequence

import numpy as np

from leap_core import regions
from leap_core.arrays import Floats
from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import CARRIES, Primitive
from leap_core.values import Route, Track

_REACHED = 0.035  # m, before the policy begins to come down on it
_MOVED = 0.05  # m


class RouteFollower:
    def __init__(self, routes: Sequence[Route]) -> None:
        self._routes = {route.primitive_index: route for route in routes}
        self._route: Route | None = None
        self._ahead: list[Floats] = []

    def waypoint(
        self, index: int, primitive: Primitive, thing: Track, target: Track | None
    ) -> Track | None:
        """None where the policy may head for the target itself."""
        if primitive.kind not in CARRIES or target is None:
            self._route = None
            return None
        position = regions.centre(thing.points)
        if route := self._routes.pop(index, None):
            _require_near(thing.name, position, route.start)
            self._route, self._ahead = route, list(route.waypoints)
        if self._route is None:
            return None
        _require_near(target.name, regions.centre(target.points), self._route.goal)
        while self._ahead and np.linalg.norm((self._ahead[0] - position)[:2]) < _REACHED:
            self._ahead.pop(0)
        return Track("waypoint", regions.disc(self._ahead[0])) if self._ahead else None


def _require_near(name: str, position: Floats, planned: Floats) -> None:
    if np.linalg.norm((position - planned)[:2]) > _MOVED:
        text = f"The {name} has moved since the route was planned."
        raise TaskError(FailureCode.SCENE_CHANGED, text)
