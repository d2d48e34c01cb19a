"""`leap bench routes`: the visual planner beside a shortest-path search, on the same pictures.

The pictures are of the obstacle task's scenes, with the simulator's own masks.
"""

import time
from collections import Counter
from typing import Any

import numpy as np
import torch

from leap_core import regions
from leap_core.values import Frame, Patch, Track
from leap_planner.visual.drawing import draw
from leap_planner.visual.parser import read_cells
from leap_planner.visual.planner import VisualPlanner
from leap_planner.visual.table import GOAL, START, RoutingSettings, survey
from leap_planner.visual.worlds import Task, lake
from leap_training.visual.progress import UNREACHABLE, steps_left
from robot_cell.sim import truth
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

_SEEDS = range(600_000, 600_200)


def measure() -> dict[str, Any]:
    torch.set_num_threads(1)
    planner, counts = VisualPlanner.shipped(Task.FROZENLAKE), Counter[str]()
    seconds: list[tuple[float, float]] = []
    for seed in _SEEDS:
        world = World(find_task("O1"), seed)
        scene, wrist = world.capture()
        thing, target = (true_track(world, name, scene) for name in world.task.goals[0])
        start, hand = (
            regions.centre(thing.points) * (1, 1, 0),
            (world.layout.tool, wrist.camera.pose),
        )
        if (table := survey(scene, hand, thing, start, target, RoutingSettings())) is None:
            continue
        picture, began = draw(lake(table.holes, START, GOAL)), time.process_time()
        plan, drawn = planner.plan(picture), time.process_time()
        shortest = steps_left(read_cells(picture)[None])[0]
        seconds.append((drawn - began, time.process_time() - drawn))
        counts["pictures"] += 1
        counts["search_finds_a_route"] += int(shortest < UNREACHABLE)
        counts["planner_finds_a_route"] += not plan.problem
        counts["planner_finds_a_shortest"] += not plan.problem and int(len(plan.moves) == shortest)
    ours, search = 1e3 * np.median(seconds, axis=0)
    times = {"planner_ms": round(ours, 1), "search_ms": round(search, 2)}
    return dict(counts) | times | {"speedup": round(search / ours, 3), "oracle": True}


def true_track(world: World, name: str, scene: Frame) -> Track:
    mask = truth.mask_of(world, name, scene.camera)
    return Track(name, scene.points(mask), scene=Patch(0, 0, mask))
