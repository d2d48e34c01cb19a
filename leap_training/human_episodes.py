"""Human-like demonstrations with their true boundaries. Nothing here runs or reads a rule.

A boundary is read from the expert's phase and the physics: contacts, and the things' true poses.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from leap_core import regions
from leap_core.arrays import Floats, Points
from leap_core.geometry import transform
from leap_core.parallel import WORKERS, run_jobs
from leap_core.primitives import Kind, Primitive
from leap_core.values import ArmState
from leap_training.expert import ExpertFailedError, perform
from leap_training.human import Human
from primitive_assembler.recording import Recording
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.model import GRIPPER
from robot_cell.sim.tasks import EMPTIED, FIRST_TRAINING_SEED, Task, suite_tasks
from robot_cell.sim.world import World

RATE = 100  # Hz; lower rates are drawn from it
_MOST_STEPS = 500
_ATTEMPTS = 10
_BIAS, _JITTER = 0.003, 0.001  # m of error in a thing's position: for an episode, and for a frame
_SPOT = "next to the bowl"

# What it means for a primitive to be over.
_RISEN = 0.025  # m that a grasped thing has left the table
_TURNING = np.radians(5)  # that a grasped knob has turned
_ARRIVED = 0.02  # m between a carried thing and its place, seen from above
_UPRIGHT = np.radians(10)  # that a tilted thing has come back to
_CLEAR = 0.07  # m from where the hand last touched the thing


@dataclass(frozen=True, eq=False)
class HumanEpisode:
    name: str
    plan: tuple[Primitive, ...]
    ends: tuple[float, ...]  # s
    recording: Recording
    flaws: dict[str, int]

    def at(self, rate: int) -> Recording:
        step = RATE // rate
        frames = {k: v[::step] for k, v in vars(self.recording).items() if not isinstance(v, dict)}
        middles = {name: values[::step] for name, values in self.recording.middles.items()}
        return replace(self.recording, **frames, middles=middles)


class _Moment(NamedTuple):
    arm: ArmState
    phase: Kind
    positions: Floats  # of the things in the task's goals
    rotations: Floats
    touched: list[bool]


class _WatchedCell(SimulatedCell):
    def __init__(self, world: World, rng: np.random.Generator) -> None:
        super().__init__(world, Limits())
        self.human, self.moments = Human(self, rng), list[_Moment]()
        model, things = world.model, [thing for thing, _ in world.task.goals]
        parts = [truth.bodies_of(world, thing) for thing in things]
        self._moving = [bodies[-1] for bodies in parts]
        self._parts = [np.isin(model.geom_bodyid, bodies) for bodies in parts]
        self._hand = np.array([model.body(i).name.startswith(GRIPPER) for i in model.geom_bodyid])

    def advance(self, duration: float) -> None:
        data = self.world.data
        for _ in range(round(duration * RATE)):
            super().advance(1 / RATE)
            pairs = data.contact.geom
            by_hand = pairs[self._hand[pairs].any(axis=1)]
            touched = [part[by_hand].any() for part in self._parts]
            poses = data.xipos[self._moving], data.xmat[self._moving].reshape(-1, 3, 3)
            self.moments.append(_Moment(self.state(0.0), self.human.expert.doing, *poses, touched))


def human_tasks() -> dict[str, Task]:
    return suite_tasks("trained") | suite_tasks("primitives")


def human_episodes(count: int, seed: int) -> Iterator[HumanEpisode]:
    return run_jobs(partial(_demonstrator, seed), range(count), min(count, WORKERS))


def _demonstrator(seed: int) -> Callable[[int], HumanEpisode]:
    return partial(human_episode, seed=seed)


def human_episode(index: int, seed: int) -> HumanEpisode:
    """The tasks in turn. An attempt at which the demonstrator fails its task is drawn again."""
    name, task = list(human_tasks().items())[index % len(human_tasks())]
    for attempt in range(_ATTEMPTS):
        rng = np.random.default_rng([seed, index, attempt])
        world = World(task, FIRST_TRAINING_SEED + int(rng.integers(2**40)))
        cell = _WatchedCell(world, rng)
        places = {
            place: _outline(world, place) for thing, place in task.goals if thing in task.things
        }
        try:
            actions = cell.human.actions()
            for action in islice(actions, _MOST_STEPS):
                perform(cell, action)
                if cell.controller.latched:
                    raise ExpertFailedError
            if next(actions, None) is None and not truth.unmet_goals(world):
                flaws = cell.human.flaws | {"failed_attempts": attempt}
                return HumanEpisode(f"{name} #{index}", *_read(cell, places, rng), flaws)
        except ExpertFailedError:
            continue
    raise RuntimeError(f"the demonstrator failed {name} {_ATTEMPTS} times")


def _outline(world: World, place: str) -> Points:
    _, floor, half = truth.surface_of(world, "bowl" if place == EMPTIED else place)
    return transform(floor, np.array([[1, 1, 0], [1, -1, 0], [-1, -1, 0], [-1, 1, 0]]) * [*half, 0])


def _read(
    cell: _WatchedCell, places: dict[str, Points], rng: np.random.Generator
) -> tuple[tuple[Primitive, ...], tuple[float, ...], Recording]:
    arms, phases, *columns = zip(*cell.moments, strict=True)
    positions, rotations, touched = (np.array(column).swapaxes(0, 1) for column in columns)
    tool, goals = np.array([arm.tool for arm in arms]), cell.world.task.goals
    lengths = [(kind, len(list(run))) for kind, run in groupby(phases)]
    starts = np.cumsum([0] + [length for _, length in lengths])
    plan: list[Primitive] = []
    ends, goal, outlines = [], 0, {}
    for index, (phase, _) in enumerate(lengths):
        (thing, place), start, stop = goals[goal], starts[index], starts[index + 1]
        position, rotation, kind, target = positions[goal], rotations[goal], phase, ""
        if place in places:
            target = "bowl" if place == EMPTIED else place
            outlines[target] = places[place]
            if any(step.kind is Kind.TILT for step in plan):
                target, outlines[_SPOT] = _SPOT, regions.disc(position[-1])
        if kind is Kind.GRASP:  # it ends in the next phase, which begins with the grip
            start, over = stop, position[:, 2] > position[0, 2] + _RISEN
            if not target:
                over = np.einsum("nij,ij->n", rotation, rotation[stop]) < 1 + 2 * np.cos(_TURNING)
        elif kind is Kind.MOVE:
            over = np.hypot(*(position - regions.centre(outlines[target]))[:, :2].T) < _ARRIVED
            kind = Kind.LIFT if target in ("cabinet", "slot") or "drawer" in target else kind
        elif kind is Kind.TILT:
            start, over = rotation[:, 2, 2].argmin(), rotation[:, 2, 2] > np.cos(_UPRIGHT)
        else:
            start, goal = np.flatnonzero(touched[goal][:stop])[-1], goal + 1
            over = np.linalg.norm(tool[:, :3, 3] - tool[start, :3, 3], axis=1) > _CLEAR
        if not over[start:].any():
            raise ExpertFailedError
        plan.append(Primitive(kind, thing, target))
        ends.append(float(start + over[start:].argmax()) / RATE)
    middles = {thing: position for (thing, _), position in zip(goals, positions, strict=True)}
    middles |= {name: np.tile(regions.centre(o), (len(arms), 1)) for name, o in outlines.items()}
    recording = Recording(
        time=np.arange(len(arms)) / RATE,
        tool=tool,
        opening=np.array([arm.gripper_opening for arm in arms]),
        closing=np.array([arm.gripper_closing for arm in arms]),
        holding=np.array([arm.holding for arm in arms]),
        force=np.array([arm.force for arm in arms]),
        middles={
            name: rng.normal(middle + rng.normal(0, _BIAS, 3), _JITTER)
            for name, middle in middles.items()
        },
        outlines=outlines,
    )
    return tuple(plan), tuple(ends), recording
