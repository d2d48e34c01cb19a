"""From depth to waypoints, and from waypoints to what the policy is shown."""

from dataclasses import replace

import numpy as np
import pytest
from builders import tracks_at

from leap_core import regions
from leap_core.failures import FailureCode, TaskError
from leap_core.geometry import invert, transform
from leap_core.primitives import Kind, Primitive
from leap_core.ros import convert
from leap_core.values import Route
from leap_planner.visual.routing import Router
from leap_planner.visual.table import RoutingSettings
from leap_tools.benchmarks.routes import true_track
from robot_cell.sim import truth
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World
from vla_executor.routes import RouteFollower

PLAN = [Primitive(k, "sponge", "plate") for k in (Kind.GRASP, Kind.LIFT, Kind.MOVE, Kind.PLACE)]


def route_in(task, seed, **settings):
    world = World(find_task(task), seed)
    scene, wrist = world.capture()
    tracks = {name: true_track(world, name, scene) for name in ("sponge", "plate")}
    hand = world.layout.tool, wrist.camera.pose
    (route,) = Router(RoutingSettings(**settings)).routes(PLAN, tracks, scene, hand)
    return world, route


@pytest.mark.parametrize("seed", range(6))
def test_the_whole_way_keeps_clear_of_the_screen(seed):
    world, route = route_in("O1", seed)
    assert (route.primitive_index, route.refusal) == (1, "")
    corners = np.array([route.start, *route.waypoints, route.goal])
    way = np.linspace(corners[:-1], corners[1:], 30).reshape(-1, 3)
    local = transform(invert(truth.pose_of(world, "screen")), way)[:, :2]
    assert np.linalg.norm((np.abs(local) - (0.065, 0.013)).clip(0), axis=1).min() > 0.06
    np.testing.assert_allclose(
        convert.from_route(convert.to_route(route)).waypoints, route.waypoints
    )


def test_a_free_way_needs_no_picture():
    _, route = route_in("T1", 0)
    assert (len(route.waypoints), route.filmstrip, route.refusal) == (0, None, "")


def test_a_table_with_no_way_round_is_refused_with_its_pictures():
    _, route = route_in("O1", 0, row_spacing=0.02)
    assert ("No route" in route.refusal, len(route.waypoints)) == (True, 0)
    assert route.filmstrip is not None


def test_waypoints_stand_in_for_the_target_until_the_last_is_reached():
    corners = np.array([(0, 0, 0), (0, 0.2, 0.08), (0.3, 0.2, 0.08), (0.3, 0, 0)])
    follower, shown = RouteFollower([Route(1, corners[0], corners[3], corners[1:3])]), []
    for index, at in zip((0, 1, 1, 2, 2), corners[[0, 0, 1, 1, 2]], strict=True):
        waypoint = follower.waypoint(index, PLAN[index], *tracks_at(a=at, b=corners[3]).values())
        shown.append(waypoint and regions.centre(waypoint.points)[:2].round(2).tolist())
    assert shown == [None, [0, 0.2], [0.3, 0.2], [0.3, 0.2], None]


@pytest.mark.parametrize("end", ["start", "goal"])
def test_a_route_whose_ends_have_moved_is_not_followed(end):
    route = replace(Route(1, np.zeros(3), np.ones(3)), **{end: np.full(3, 0.5)})
    with pytest.raises(TaskError) as caught:
        RouteFollower([route]).waypoint(1, PLAN[1], *tracks_at(a=(0, 0, 0), b=(1, 1, 1)).values())
    assert caught.value.code is FailureCode.SCENE_CHANGED
