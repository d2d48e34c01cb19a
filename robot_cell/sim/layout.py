"""What a seed decides: where things stand, their looks, the light and the arm's first pose."""

import math
import zlib
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leap_core.arrays import Floats, Pose
from leap_core.failures import InputError
from leap_core.geometry import about_z, make_pose, tool_down
from robot_cell.sim.fixtures import CABINET_SIZE, DRAWER_FLOORS, PLATE_HEIGHT
from robot_cell.sim.props import DISTRACTORS, PROPS, Prop
from robot_cell.sim.tasks import Task

# Lowest and highest x, y and yaw. Loose things may stand anywhere in 40 by 38 cm.
_RANGES = {
    "cabinet": ((0.46, 0.33, -0.1), (0.56, 0.39, 0.3)),
    "caddy": ((0.36, -0.34, -0.95), (0.66, -0.16, -0.1)),
    "plate": ((0.34, -0.4, 0.0), (0.7, -0.1, 0.0)),
    "bowl": ((0.42, -0.38, 0.0), (0.66, -0.16, 0.0)),
    "slot": ((0.38, -0.38, 1.0), (0.68, -0.08, 2.1)),
    "box": ((0.42, -0.28, -0.3), (0.6, -0.06, 0.3)),  # further out, a leaning hand cannot reach
}
_LOOSE_RANGE = ((0.32, -0.42, -np.pi), (0.72, -0.04, np.pi))
_FINGER_ROOM = 0.045  # m between footprints
_TOUCHING = 0.004  # m, which leaves room for things that are larger than their footprints
_RIGHT = (0.566, 0.825)  # in the scene camera's picture
_ATTEMPTS = 500
_APART = 0.08  # m between a left and a right cup, across that picture


@dataclass(frozen=True)
class Placement:
    name: str
    prop: Prop
    x: float
    y: float
    yaw: float
    colour: tuple[float, ...]
    scale: float
    z: float = 0.0

    def overlaps(self, other: "Placement", room: float) -> bool:
        contact, _ = cv2.rotatedRectangleIntersection(self._outline(room), other._outline(room))
        return bool(contact != cv2.INTERSECT_NONE)

    def _outline(self, room: float) -> cv2.typing.RotatedRect:
        length, width = (2 * half + room for half in self.prop.footprint)
        return (1e3 * self.x, 1e3 * self.y), (1e3 * length, 1e3 * width), math.degrees(self.yaw)


@dataclass(frozen=True, eq=False)
class Layout:
    placements: list[Placement]
    drawer_openings: dict[str, float]
    table_colour: Floats
    light_direction: Floats  # towards the light
    light_colour: Floats
    tool: Pose


def draw_layout(task: Task, seed: int) -> Layout:
    rng = np.random.default_rng([seed, zlib.crc32(task.instruction.encode())])
    named = {name.removeprefix("left ") for name in (*task.things, *task.lying)}
    spare = [name for name in DISTRACTORS if name not in named]
    distractors = rng.choice(
        spare, size=min(len(spare), int(rng.integers(1, 4))), replace=False
    ).tolist()
    placements = _arrange(task, distractors if task.distractors else [], rng)
    opened = rng.choice(["", "", *DRAWER_FLOORS]) if task.open == "any" else task.open
    direction = np.array([*rng.uniform(-0.8, 0.8, 2), 1.0])
    openings = {name: rng.uniform(0.115, 0.14) if name == opened else 0.0 for name in DRAWER_FLOORS}
    for name, place in task.lying.items():
        placements.append(_lay(name, _prop(task, name), place, placements, openings, rng))
    return Layout(
        placements=placements,
        drawer_openings=openings,
        table_colour=rng.uniform(0.48, 0.66) + rng.uniform(-0.04, 0.04, 3),
        light_direction=direction / np.linalg.norm(direction),
        light_colour=rng.uniform(0.8, 1.1) * rng.uniform(0.94, 1.06, 3),
        tool=make_pose(
            rng.uniform((0.28, -0.08, 0.33), (0.36, 0.04, 0.4)), tool_down(rng.uniform(-0.2, 0.2))
        ),
    )


def _arrange(task: Task, distractors: list[str], rng: np.random.Generator) -> list[Placement]:
    """Where the table is too full, distractors are left out one by one."""
    for attempt in range(_ATTEMPTS):
        names = ["cabinet", *task.fixtures, *task.things, *distractors[attempt // 10 :]]
        placements = _place(task, sorted(names, key=lambda name: name not in task.at), rng)
        if placements is not None and _cups_in_order(placements):
            return placements
    raise InputError(f"the table has no room for {', '.join(names)}")


def _prop(task: Task, name: str) -> Prop:
    own = task.objects.get(name)
    return own.prop(loose=name not in task.fixtures) if own else PROPS[name]


def _place(task: Task, names: list[str], rng: np.random.Generator) -> list[Placement] | None:
    placed: list[Placement] = []
    lined_up = _line_up(task, rng) if task.screened else {}
    for name in names:
        prop = _prop(task, name)
        colour = _colour(prop, rng)
        for x, y, yaw in rng.uniform(*_RANGES.get(name, _LOOSE_RANGE), (50, 3)).tolist():
            scale = rng.uniform(0.92, 1.08)
            pose: tuple[float, float, float] = (*task.at.get(name, (x, y)), yaw)
            candidate = Placement(name, prop, *lined_up.get(name, pose), colour, scale)
            if not any(candidate.overlaps(other, _FINGER_ROOM) for other in placed):
                placed.append(candidate)
                break
        else:
            return None
    return _huddle(placed) if task.crowded else placed


def _line_up(task: Task, rng: np.random.Generator) -> dict[str, tuple[float, float, float]]:
    """The camera sees the screen nearly edge on, so that it hides neither of the two."""
    x, y = rng.uniform((0.5, -0.22), (0.54, -0.17))
    angle = math.atan2(_RIGHT[1], _RIGHT[0]) + rng.uniform(-0.25, 0.25) + np.pi * rng.integers(2)
    reaches = rng.uniform(0.16, 0.19, 2) * (-1, 1)
    return {"screen": (x, y, angle + np.pi / 2 + rng.uniform(-0.2, 0.2))} | {
        name: (x + reach * math.cos(angle), y + reach * math.sin(angle), rng.uniform(-np.pi, np.pi))
        for name, reach in zip(task.goals[0], reaches, strict=True)
    }


def _colour(prop: Prop, rng: np.random.Generator) -> tuple[float, ...]:
    colour = rng.choice(np.array(prop.colours)) + rng.uniform(-0.04, 0.04, 3)
    return tuple(np.clip(colour, 0, 1))


def _cups_in_order(placed: list[Placement]) -> bool:
    across = {item.name: np.dot((item.x, item.y), _RIGHT) for item in placed}
    return bool(across.get("right cup", np.inf) - across.get("left cup", -np.inf) > _APART)


def _lay(
    name: str,
    prop: Prop,
    place: str,
    placed: list[Placement],
    openings: dict[str, float],
    rng: np.random.Generator,
) -> Placement:
    """Near the middle of the plate, of the cabinet's top or of a drawer."""
    support = next(p for p in placed if p.name == ("cabinet" if place in openings else place))
    offset = np.append(rng.uniform(-0.02, 0.02, 2), 0.0)
    if place in openings:
        offset += (0, 0.06 - CABINET_SIZE[1] / 2 - openings[place], DRAWER_FLOORS[place] + 0.005)
    else:
        offset[2] = {"plate": PLATE_HEIGHT, "cabinet": CABINET_SIZE[2]}[place]
    x, y, z = about_z(support.yaw) @ offset + (support.x, support.y, 0)
    yaw, scale = rng.uniform(-np.pi, np.pi), rng.uniform(0.92, 1.08)
    return Placement(name, prop, x, y, yaw, _colour(prop, rng), scale, z)


def _huddle(placed: list[Placement]) -> list[Placement]:
    """Slide each loose thing towards the one before it, until it meets something."""
    for index, thing in enumerate(placed):
        others, goal = placed[:index] + placed[index + 1 :], placed[index - 1]
        for share in np.arange(0, 1, 0.005) if thing.prop.loose else ():
            x, y = thing.x + share * (goal.x - thing.x), thing.y + share * (goal.y - thing.y)
            if any(replace(thing, x=x, y=y).overlaps(other, _TOUCHING) for other in others):
                break
            placed[index] = replace(thing, x=x, y=y)
    return placed
