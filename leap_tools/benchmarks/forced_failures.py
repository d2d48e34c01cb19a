"""Ways to make a simulated task fail behind the loop's back, each with the tasks that it suits."""

import numpy as np
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats
from robot_cell.sim.disturbances import (
    Motion,
    Scenario,
    Script,
    drag,
    free_shift,
    from_hand,
    knock_out,
    lifted,
    pause,
    position_of,
    shut_drawer,
    until,
)
from robot_cell.sim.props import DISTRACTORS
from robot_cell.sim.tasks import CLOSED
from robot_cell.sim.world import World

Random = np.random.Generator
_OUT_OF_SIGHT = np.array([-0.3, -0.8, 0.01])


def _subject(world: World) -> str:
    return world.task.goals[0][0]


def _bystander(world: World) -> str:
    names = (item.name for item in reversed(world.layout.placements))
    return next(name for name in names if name in DISTRACTORS)


def _put(world: World, name: str, position: Floats) -> Motion:
    yield from drag(world, name, position - position_of(world, name), 0.0)


def _released(world: World, rng: Random) -> Motion:
    yield from until(lambda: world.read().holding)
    yield from until(lambda: not world.read().holding)
    yield from pause(rng.uniform(0.15, 0.4))


def _about_to_grasp(world: World) -> Motion:
    yield from until(lambda: from_hand(world, _subject(world)) < 0.09)
    yield from until(lambda: world.read().gripper_opening < 0.08)


def _sideways(rng: Random, length: float) -> Floats:
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([length * np.cos(angle), length * np.sin(angle), 0])


def _dropped(world: World, rng: Random) -> Script:
    yield from lifted(world, _subject(world), 0.06)
    yield from pause(rng.uniform(0, 0.3))
    return (yield from knock_out(world, _subject(world), rng))


def _knocked_off(world: World, rng: Random) -> Script:
    yield from _released(world, rng)
    shift = _sideways(rng, rng.uniform(0.09, 0.18)) + np.array([0, 0, 0.04])
    yield from drag(world, _subject(world), shift, 0.0)
    return True


def _removed(world: World, rng: Random) -> Script:
    yield from _released(world, rng)
    yield from _put(world, _subject(world), _OUT_OF_SIGHT)
    return True


def _tipped(world: World, rng: Random) -> Script:
    yield from _released(world, rng)
    yield from pause(0.2)
    joint = world.model.joint(world.model.body(_subject(world)).jntadr[0])
    pose = world.data.qpos[joint.qposadr[0] :][:7]
    pose[2] += 0.03
    pose[3:] = Rotation.from_rotvec(_sideways(rng, np.pi / 2)).as_quat(scalar_first=True)
    return True


def _target_pulled_away(world: World, rng: Random) -> Script:
    target = world.task.goals[0][1]
    yield from until(lambda: world.read().holding)
    yield from until(lambda: not world.read().holding)
    yield from drag(world, target, _sideways(rng, rng.uniform(0.11, 0.16)), 0.0)
    return True


def _put_on_another(world: World, _rng: Random) -> Script:
    thing, target = world.task.goals[0]
    yield from lifted(world, thing, 0.07)
    yield from _put(world, _bystander(world), position_of(world, target) + np.array([0, 0, 0.013]))
    return True


def _snatched(world: World, _rng: Random) -> Script:
    yield from _about_to_grasp(world)
    yield from _put(world, _subject(world), _OUT_OF_SIGHT)
    return True


def _swapped(world: World, rng: Random) -> Script:
    thing = _subject(world)
    yield from _about_to_grasp(world)
    place = position_of(world, thing)
    yield from drag(world, thing, free_shift(world, thing, rng, 0.15), 0.0)
    yield from _put(world, _bystander(world), place)
    return True


def _undone(world: World, rng: Random) -> Script:
    """While the second step runs."""
    yield from _released(world, rng)
    yield from pause(rng.uniform(1.5, 3.0))
    aside = position_of(world, _subject(world)) + _sideways(rng, 0.17) + np.array([0, 0, 0.04])
    yield from _put(world, _subject(world), aside if rng.random() < 0.5 else _OUT_OF_SIGHT)
    return True


def _jammed(world: World, rng: Random) -> Script:
    part, goal = world.task.goals[0]
    limit = rng.uniform(0.25, 0.6) if part == "lid" else rng.uniform(0.025, 0.08)
    world.model.joint(part).range[0 if goal == CLOSED else 1] = limit
    yield
    return True


def _springs_back(world: World, rng: Random) -> Script:
    part, goal = world.task.goals[0]
    joint = world.data.joint(part)
    if goal == CLOSED:
        yield from until(lambda: joint.qpos[0] < 0.005)
        contact = from_hand(world, part)
        yield from until(lambda: from_hand(world, part) > contact + 0.03)
        yield from drag(world, part, rng.uniform(0.025, 0.035), 0.1)
    else:
        yield from _released(world, rng)
        yield from drag(world, part, -rng.uniform(0.4, 0.9) * joint.qpos[0], 0.25)
    return True


FORCED: dict[str, tuple[Scenario, tuple[str, ...]]] = {
    "dropped on the way": (_dropped, ("T1", "T2", "T3", "T4", "P4", "P5")),
    "knocked off after release": (_knocked_off, ("T1", "T2", "T3", "T4", "P4")),
    "removed after release": (_removed, ("T1", "T2", "T3", "T4", "P4")),
    "tipped over after release": (_tipped, ("T2",)),
    "target pulled away at release": (_target_pulled_away, ("T1",)),
    "put on top of another thing": (_put_on_another, ("T1",)),
    "snatched from the closing fingers": (_snatched, ("T1", "T2", "T4")),
    "swapped for another thing": (_swapped, ("T1", "T3", "T4")),
    "first step undone during the second": (_undone, ("T10", "T11")),
    "drawer shut during the carry": (shut_drawer, ("T3",)),
    "jammed while shutting": (_jammed, ("T5", "T6")),
    "jammed while opening": (_jammed, ("P3", "P6")),
    "springs back": (_springs_back, ("T5", "T6", "P3", "P6")),
}
