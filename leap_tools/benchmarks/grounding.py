"""`leap bench grounding`: names in crowded scenes. The simulator's truth only scores them."""

import time
from typing import Any

import numpy as np
from rich.progress import track

from leap_core import regions
from leap_core.commands import console
from leap_core.failures import TaskError
from leap_core.values import Frame
from mask_tracker.grounder import Grounder, GrounderSettings
from robot_cell.sim import truth
from robot_cell.sim.props import DISTRACTORS, PROPS
from robot_cell.sim.tasks import CLOSED, load_tasks
from robot_cell.sim.world import World

_SCENES = 44
_FIRST_SEED = 500_000
_RIGHT_WITHIN = {"loose": 0.015, "place": 0.03}  # m between the found and the true middle


def measure() -> dict[str, Any]:
    grounder = Grounder(GrounderSettings())
    tasks = [task for name, task in load_tasks().items() if name.startswith("T")]
    right, refused, seconds = [], [], []
    for index in track(range(_SCENES), "Grounding", console=console):
        task = tasks[index % len(tasks)].model_copy(update={"crowded": True})
        world = World(task, _FIRST_SEED + index)
        scene = world.capture()[0]
        own = [name for goal in task.goals for name in goal if name != CLOSED]
        started = time.perf_counter()
        _finds(grounder, list(dict.fromkeys(own)), scene)
        seconds.append(time.perf_counter() - started)
        loose = [item.name for item in world.layout.placements if PROPS[item.name].loose]
        # Beside a blue cup, "the cup" has no right answer.
        named = [name for name in loose if name != "cup" or "blue cup" not in loose]
        right += [(name, _is_right(grounder, name, scene, world)) for name in {*named, *own}]
        absent = [name for name in (*DISTRACTORS, "blue cup") if name not in loose]
        refused += [(name, not _finds(grounder, [name], scene)) for name in absent]
    return {
        "right": float(np.mean([good for _, good in right])),
        "names": len(right),
        "absent_refused": float(np.mean([good for _, good in refused])),
        "absent_names": len(refused),
        "median_seconds_a_task": round(float(np.median(seconds)), 2),
        "longest_seconds_a_task": round(max(seconds), 2),
        "missed": sorted(name for name, good in right if not good),
        "imagined": sorted(name for name, good in refused if not good),
    }


def _finds(grounder: Grounder, names: list[str], scene: Frame) -> list[Any]:
    try:
        return grounder.find(names, scene)
    except TaskError:
        return []


def _is_right(grounder: Grounder, name: str, scene: Frame, world: World) -> bool:
    loose = name in PROPS and PROPS[name].loose
    middle = truth.centre_of(world, name) if loose else truth.surface_of(world, name)[1][:3, 3]
    return any(
        np.linalg.norm((regions.centre(found.points) - middle)[:2])
        < _RIGHT_WITHIN["loose" if loose else "place"]
        for found in _finds(grounder, [name], scene)
    )
