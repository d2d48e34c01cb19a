"""Records the scripted expert on the six trained tasks, through the controller of live runs."""

from contextlib import suppress
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from rich.progress import track

from leap_core.commands import console
from leap_core.dataset import Step, episode_indices, write_episode, write_index
from leap_core.geometry import make_pose, tool_down
from leap_core.values import Chunk
from leap_training.expert import PERIOD, Expert
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.model import CELL_ID
from robot_cell.sim.tasks import FIRST_TRAINING_SEED, suite_tasks
from robot_cell.sim.world import World

_MAX_STEPS = 200
_ATTEMPTS = 10
# Lowest and highest x, y, z, yaw and lean of the poses in which an earlier step leaves the hand.
_OVER_TABLE = ((0.3, -0.42, 0.14, -0.3, 0.0), (0.72, -0.05, 0.3, 0.3, 0.0))
_OVER_CABINET = ((0.42, 0.2, 0.28, -0.2, 0.0), (0.6, 0.42, 0.38, 0.2, 0.0))
_BEFORE_DRAWERS = ((0.42, -0.02, 0.14, -0.2, 0.5), (0.62, 0.06, 0.22, 0.2, 0.75))


class _ExpertFailedError(Exception):
    pass


def training_world(index: int, seed: int, *, crowded: bool = False) -> World:
    """The trained tasks in turn, on seeds that evaluation refuses."""
    tasks = list(suite_tasks("trained").values())
    rng = np.random.default_rng([seed, index])
    start = (None, None, None, _OVER_TABLE, _OVER_CABINET, _BEFORE_DRAWERS)[rng.integers(6)]
    tool = None
    if start is not None:
        x, y, z, yaw, lean = rng.uniform(*start)
        tool = make_pose((x, y, z), tool_down(yaw, lean))
    return World(
        tasks[index % len(tasks)].model_copy(update={"crowded": crowded}),
        FIRST_TRAINING_SEED + int(rng.integers(2**40)),
        tool=tool,
    )


def record_demonstrations(root: Path, episodes: int, seed: int, workers: int) -> None:
    """Record the episodes that `root` does not have yet."""
    missing = sorted(set(range(episodes)) - set(episode_indices(root)))
    with get_context("spawn").Pool(workers) as pool:
        done = pool.imap_unordered(partial(_record, root, seed), missing)
        for _ in track(done, "Demonstrating", console=console, total=len(missing)):
            pass
    write_index(root)


def _record(root: Path, seed: int, index: int) -> None:
    for attempt in range(_ATTEMPTS):
        with suppress(_ExpertFailedError):
            return _demonstrate(root, index, training_world(index, seed * _ATTEMPTS + attempt))
    raise RuntimeError(f"the expert failed episode {index} {_ATTEMPTS} times")


def _demonstrate(root: Path, index: int, world: World) -> None:
    cell = SimulatedCell(world, Limits())
    cell.controller.allow("demonstration")
    instruction, fps = world.task.instruction, round(1 / PERIOD)
    with write_episode(root, index, instruction, CELL_ID, fps, depth_stride=2) as episode:
        for tick, (waypoint, closing) in enumerate(islice(Expert(cell).actions(), _MAX_STEPS)):
            now = tick * PERIOD
            arm = cell.state(now)
            episode.add(Step(arm, *world.capture(now), waypoint, closing))
            start, gripper = arm.trajectory_time + PERIOD, np.array([closing])
            chunk = Chunk("demonstration", 0, now, start, PERIOD, waypoint[None], gripper)
            cell.controller.submit(chunk, now)
            cell.advance(PERIOD)
        if truth.unmet_goals(world) or cell.controller.latched or tick == _MAX_STEPS - 1:
            raise _ExpertFailedError
