"""What a seed decides: where things stand, their looks, the light and the arm's first pose."""

import zlib
from dataclasses import dataclass, replace

import cv2
import numpy as np

from leap_core.arrays import Floats, Pose
from leap_core.geometry import make_pose, tool_down
from robot_cell.sim.props import DISTRACTORS, DRAWER_FLOORS, PROPS
from robot_cell.sim.tasks import Task

# Lowest and highest x, y and yaw. Loose things may stand anywhere in 40 by 38 cm.
_RANGES = {
    "cabinet": ((0.46, 0.33, -0.1), (0.56, 0.39, 0.3)),
    "caddy": ((0.36, -0.34, -0.95), (0.66, -0.16, -0.1)),
    "plate": ((0.34, -0.4, 0.0), (0.7, -0.1, 0.0)),
}
_LOOSE_RANGE = ((0.32, -0.42, -np.pi), (0.72, -0.04, np.pi))
_FINGER_ROOM = 0.045  # m between footprints
_TOUCHING = 0.004  # m, which leaves room for things that are larger than their footprints


@dataclass(frozen=True)
class Placement:
    name: str
    x: float
    y: float
    yaw: float
    colour: tuple[float, ...]
    scale: float

    def overlaps(self, other: "Placement", room: float) -> bool:
        contact, _ = cv2.rotatedRectangleIntersection(self._outline(room), other._outline(room))
        return bool(contact != cv2.INTERSECT_NONE)

    def _outline(self, room: float) -> cv2.typing.RotatedRect:
        length, width = 2 * np.array(PROPS[self.name].footprint) + room
        return (1e3 * self.x, 1e3 * self.y), (1e3 * length, 1e3 * width), np.degrees(self.yaw)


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
    spare = [name for name in DISTRACTORS if name not in task.things]
    distractors = rng.choice(spare, size=rng.integers(1, 4), replace=False).tolist()
    placements = None
    while placements is None:
        placements = _place([*_RANGES, *task.things, *distractors], rng, crowded=task.crowded)
    opened = rng.choice(["", "", *DRAWER_FLOORS]) if task.open == "any" else task.open
    direction = np.array([*rng.uniform(-0.8, 0.8, 2), 1.0])
    return Layout(
        placements=placements,
        drawer_openings={
            name: rng.uniform(0.115, 0.14) if name == opened else 0.0 for name in DRAWER_FLOORS
        },
        table_colour=rng.uniform(0.48, 0.66) + rng.uniform(-0.04, 0.04, 3),
        light_direction=direction / np.linalg.norm(direction),
        light_colour=rng.uniform(0.8, 1.1) * rng.uniform(0.94, 1.06, 3),
        tool=make_pose(
            rng.uniform((0.28, -0.08, 0.33), (0.36, 0.04, 0.4)), tool_down(rng.uniform(-0.2, 0.2))
        ),
    )


def _place(names: list[str], rng: np.random.Generator, *, crowded: bool) -> list[Placement] | None:
    placed: list[Placement] = []
    for name in names:
        prop = PROPS[name]
        colour = np.clip(rng.choice(np.array(prop.colours)) + rng.uniform(-0.04, 0.04, 3), 0, 1)
        for _ in range(50):
            x, y, yaw = rng.uniform(*_RANGES.get(name, _LOOSE_RANGE))
            candidate = Placement(name, x, y, yaw, tuple(colour), rng.uniform(0.92, 1.08))
            if not any(candidate.overlaps(other, _FINGER_ROOM) for other in placed):
                placed.append(candidate)
                break
        else:
            return None
    return _huddle(placed) if crowded else placed


def _huddle(placed: list[Placement]) -> list[Placement]:
    """Slide each loose thing towards the one before it, until it meets something."""
    for index, thing in enumerate(placed):
        others, goal = placed[:index] + placed[index + 1 :], placed[index - 1]
        for share in np.arange(0, 1, 0.005) if PROPS[thing.name].loose else ():
            x, y = thing.x + share * (goal.x - thing.x), thing.y + share * (goal.y - thing.y)
            if any(replace(thing, x=x, y=y).overlaps(other, _TOUCHING) for other in others):
                break
            placed[index] = replace(thing, x=x, y=y)
    return placed
