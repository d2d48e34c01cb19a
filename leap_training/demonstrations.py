"""Records the scripted expert, through the controller of live runs."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from rich.progress import track

from leap_core.commands import console
from leap_core.dataset import Step, episode_indices, read_record, write_episode
from leap_core.dataset_index import write_index
from leap_core.failures import InputError
from leap_core.geometry import make_pose, tool_down
from leap_core.parallel import run_jobs
from leap_core.primitives import Kind
from leap_training.expert import PERIOD, Action, Expert, ExpertFailedError, perform
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.model import CELL_ID
from robot_cell.sim.tasks import FIRST_TRAINING_SEED, Task, load_tasks
from robot_cell.sim.world import World

DEMONSTRATED = ("trained", "primitives", "extra")  # suites
_MAX_STEPS = 200
_ATTEMPTS = 10
# Lowest and highest x, y, z, yaw and lean of the poses in which an earlier step leaves the hand.
_OVER_TABLE = ((0.3, -0.42, 0.14, -0.3, 0.0), (0.72, -0.05, 0.3, 0.3, 0.0))
_OVER_CABINET = ((0.42, 0.2, 0.28, -0.2, 0.0), (0.6, 0.42, 0.38, 0.2, 0.0))
_BEFORE_DRAWERS = ((0.42, -0.02, 0.14, -0.2, 0.5), (0.62, 0.06, 0.22, 0.2, 0.75))
_BY_THE_LID = ((0.4, -0.27, 0.24, -0.3, 0.7), (0.52, -0.12, 0.3, 0.3, 0.9))
_STARTS = (
    None,
    None,
    None,
    None,
    _OVER_TABLE,
    _OVER_TABLE,
    _OVER_CABINET,
    _BEFORE_DRAWERS,
    _BY_THE_LID,
)
_SLIP, _SLIP_STEPS = 0.015, 3  # m a period, and how many


def training_world(index: int, seed: int) -> World:
    """The demonstrated tasks in turn."""
    tasks = [task for task in load_tasks().values() if task.suite in DEMONSTRATED]
    return start_world(tasks[index % len(tasks)], np.random.default_rng([seed, index]))


def start_world(task: Task, rng: np.random.Generator) -> World:
    """On a seed that evaluation refuses, often with the hand where an earlier step left it."""
    start, tool = _STARTS[rng.integers(len(_STARTS))], None
    if start is not None and not (start is _OVER_CABINET and "cabinet" in task.lying.values()):
        x, y, z, yaw, lean = rng.uniform(*start)
        tool = make_pose((x, y, z), tool_down(yaw, lean))
    return World(task, FIRST_TRAINING_SEED + int(rng.integers(2**40)), tool=tool)


def record_demonstrations(root: Path, episodes: int, seed: int, workers: int) -> None:
    """Record the episodes that `root` does not have yet."""
    present = episode_indices(root)
    if present and (cell_id := read_record(root, present[0]).cell_id) != CELL_ID:
        raise InputError(f'{root} has recordings of the cell "{cell_id}"; choose another --out')
    missing = sorted(set(range(episodes)) - set(present))
    done = run_jobs(partial(_recorder, root, seed), missing, workers)
    for _ in track(done, "Demonstrating", console=console, total=len(missing)):
        pass
    write_index(root)


def _recorder(root: Path, seed: int) -> Callable[[int], None]:
    return partial(_record, root, seed)


def _record(root: Path, seed: int, index: int) -> None:
    for attempt in range(seed * _ATTEMPTS, (seed + 1) * _ATTEMPTS):
        with suppress(ExpertFailedError):
            rng = np.random.default_rng([index, attempt, 1])
            return _demonstrate(root, index, training_world(index, attempt), rng)
    raise RuntimeError(f"the expert failed episode {index} {_ATTEMPTS} times")


def _demonstrate(root: Path, index: int, world: World, rng: np.random.Generator) -> None:
    cell = SimulatedCell(world, Limits())
    for _ in range(7 * (rng.random() < 0.2)):  # a push or a missed grasp leaves the fingers shut
        perform(cell, (cell.state(0.0).reference, True))
    instruction, fps = world.task.instruction, round(1 / PERIOD)
    with write_episode(root, index, instruction, CELL_ID, fps, depth_stride=2) as episode:
        for tick, action in enumerate(islice(_with_mishap(cell, rng), _MAX_STEPS)):
            now = tick * PERIOD
            episode.add(Step(cell.state(now), *world.capture(now), *action))
            perform(cell, action, now)
        if truth.unmet_goals(world) or cell.controller.latched or tick == _MAX_STEPS - 1:
            raise ExpertFailedError


def _with_mishap(cell: SimulatedCell, rng: np.random.Generator) -> Iterator[Action]:
    """Now and then the object slides off, as the hand nears it or as the fingers close on it."""
    expert, world = Expert(cell), cell.world
    thing, side = world.task.goals[0][0], rng.choice([-1, 1])
    reach = rng.choice([0.0, 0.0, 0.0, 0.025, 0.1]) if thing in world.task.things else 0.0
    slips = 0
    for waypoint, closing in expert.actions():
        yield waypoint, closing
        if not reach or slips == _SLIP_STEPS or expert.doing is not Kind.GRASP:
            continue
        near = np.linalg.norm(waypoint[:3, 3] - truth.centre_of(world, thing)) < reach
        if slips or (near and (closing or reach > 0.05)):
            slips += 1
            joint = world.model.body(thing).jntadr[0]
            between_the_fingers = waypoint[:2, 1]
            world.data.joint(joint).qpos[:2] += side * _SLIP * between_the_fingers
