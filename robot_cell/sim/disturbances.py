"""What somebody does to the scene in mid-task. The seed decides when, and how far.

A script is a generator that is resumed before every step of the physics, and returns whether it
had its effect. Scripts read and change the true state; the loop learns of them only by its senses.
"""

from collections.abc import Callable, Generator
from dataclasses import replace

import numpy as np

from leap_core.arrays import Floats
from robot_cell import kinematics
from robot_cell.sim.model import TIMESTEP
from robot_cell.sim.world import World

Motion = Generator[None, None, None]
Script = Generator[None, None, bool]
Scenario = Callable[[World, np.random.Generator], Script]

_TABLE = ((0.32, -0.44), (0.72, 0.0))  # lowest and highest x and y that a thing is moved to
_ROOM = 0.02  # m that a sliding thing keeps from the others
_LOOK_PERIOD = 5  # steps between looks at a condition


class Disturbance:
    def __init__(self, world: World, scenario: Scenario | None = None) -> None:
        """By default, the one of the world's task, if that has any."""
        scenario = scenario or _SCENARIOS.get(world.task.disturbance)
        self._script = scenario and scenario(world, np.random.default_rng([world.seed, 1]))
        self.happened = False

    def step(self) -> None:
        try:
            if self._script:
                next(self._script)
        except StopIteration as end:
            self._script, self.happened = None, end.value


def until(condition: Callable[[], object]) -> Motion:
    while not condition():
        yield from pause(_LOOK_PERIOD * TIMESTEP)


def pause(duration: float) -> Motion:
    for _ in range(round(duration / TIMESTEP)):
        yield


def position_of(world: World, name: str) -> Floats:
    return np.array(world.data.body(name).xpos)


def from_hand(world: World, name: str) -> float:
    tool = kinematics.forward(world.data.qpos[:6].copy())[:3, 3]
    return float(np.linalg.norm(tool - position_of(world, name)))


def lifted(world: World, name: str, height: float) -> Motion:
    start = position_of(world, name)[2]
    yield from until(lambda: position_of(world, name)[2] > start + height)


def drag(world: World, name: str, shift: Floats | float, duration: float) -> Motion:
    """Move a loose thing, a fixture or a part on its joint, as a hand would: whatever resists."""
    body = world.model.body(name)
    if body.jntnum[0]:
        joint = world.data.joint(name if np.isscalar(shift) else body.jntadr[0])
        place, speed = joint.qpos[: np.size(shift)], joint.qvel
    else:
        place, speed = body.pos, np.zeros(0)
    start = place.copy()
    for share in np.linspace(0, 1, max(2, round(duration / TIMESTEP))):
        place[:], speed[:] = start + shift * (1 - np.cos(np.pi * share)) / 2, 0
        yield


def free_shift(world: World, name: str, rng: np.random.Generator, longest: float) -> Floats:
    """A way across the table, as long as the other things allow, down to a third of `longest`."""
    now = {
        item.name: replace(item, x=position[0], y=position[1])
        for item in world.layout.placements
        if (position := position_of(world, item.name))[2] < 0.02 or item.name == name
    }
    thing = now.pop(name)
    for length in np.linspace(longest, longest / 3, 200):
        angle = rng.uniform(0, 2 * np.pi)
        shift: Floats = length * np.array([np.cos(angle), np.sin(angle), 0])
        way = [(thing.x, thing.y) + share * shift[:2] for share in (0.33, 0.67, 1)]
        on_table = (way[-1] > _TABLE[0]).all() and (way[-1] < _TABLE[1]).all()
        if on_table and not any(
            replace(thing, x=x, y=y).overlaps(other, _ROOM)
            for x, y in way
            for other in now.values()
        ):
            return shift
    return np.zeros(3)


def knock_out(world: World, name: str, rng: np.random.Generator) -> Script:
    """Down and out of the fingers, and then it falls as it will."""
    yield from drag(world, name, np.append(rng.uniform(-0.015, 0.015, 2), -0.045), 0.1)
    joint = world.model.joint(world.model.body(name).jntadr[0])
    kick = rng.uniform(-1, 1, 6) * (0.25, 0.25, 0, 5, 5, 5)  # m/s and rad/s
    world.data.qvel[joint.dofadr[0] :][:6] = kick
    yield from pause(0.4)
    return not world.read().holding


def _move_target(world: World, rng: np.random.Generator) -> Script:
    thing, target = world.task.goals[0]
    yield from lifted(world, thing, rng.uniform(0.04, 0.08))
    shift = free_shift(world, target, rng, rng.uniform(0.12, 0.2))
    yield from drag(world, target, shift, rng.uniform(0.4, 0.8))
    return bool(shift.any())


def _move_object(world: World, rng: np.random.Generator) -> Script:
    thing, reach = world.task.goals[0][0], rng.uniform(0.17, 0.25)
    yield from until(lambda: from_hand(world, thing) < reach)
    shift = free_shift(world, thing, rng, rng.uniform(0.1, 0.18))
    yield from drag(world, thing, shift, rng.uniform(0.2, 0.5))
    return bool(shift.any())


def _knock_object(world: World, rng: np.random.Generator) -> Script:
    thing = world.task.goals[0][0]
    yield from lifted(world, thing, rng.uniform(0.055, 0.085))
    return (yield from knock_out(world, thing, rng))


def shut_drawer(world: World, rng: np.random.Generator) -> Script:
    thing, drawer = world.task.goals[0]
    yield from lifted(world, thing, rng.uniform(0.04, 0.12))
    yield from drag(world, drawer, -world.data.joint(drawer).qpos[0], rng.uniform(0.4, 0.8))
    return bool(world.data.joint(drawer).qpos[0] < 0.01)


_SCENARIOS: dict[str, Scenario] = {
    "move the target": _move_target,
    "move the object": _move_object,
    "knock the object out": _knock_object,
    "shut the drawer": shut_drawer,
}
