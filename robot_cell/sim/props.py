"""The things on the table, as MuJoCo bodies. Each stands on its body's origin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from robot_cell.sim import fixtures
from robot_cell.sim.solids import (
    DARK,
    HIDDEN_GROUP,
    WHITE,
    Body,
    Colour,
    add_block,
    add_box,
    add_cylinder,
    add_ring,
)

MARBLES = ("marble 1", "marble 2")  # in the jug
_RED, _ORANGE, _YELLOW = (0.8, 0.12, 0.1), (0.95, 0.5, 0.1), (0.93, 0.83, 0.2)
_GREEN, _PURPLE, _BLUE = (0.15, 0.58, 0.25), (0.52, 0.2, 0.62), (0.12, 0.3, 0.85)


def _sponge(body: Body, colour: Colour, scale: float) -> None:
    length, width = 0.08 * scale, 0.048 * scale
    add_block(body, (length, width, 0.024 * scale), colour)
    add_block(body, (length, width, 0.008 * scale), (0.1, 0.38, 0.2), z=0.024 * scale)


def _cube(body: Body, colour: Colour, scale: float) -> None:
    add_block(body, (0.04 * scale,) * 3, colour)


def _cup(body: Body, colour: Colour, scale: float) -> None:
    radius, height = 0.028 * scale, 0.078 * scale
    add_cylinder(body, radius, 0, height, colour, group=HIDDEN_GROUP)
    add_cylinder(body, radius - 0.002, 0, 0.005, colour, contype=0, conaffinity=0, density=0)
    add_ring(body, radius, height, 0.004, colour)


def _ball(body: Body, colour: Colour, scale: float) -> None:
    radius = 0.027 * scale
    body.add_geom(size=(radius, 0, 0), pos=(0, 0, radius), rgba=(*colour, 1), density=300, condim=6)


def _bottle(body: Body, colour: Colour, scale: float) -> None:
    add_cylinder(body, 0.02 * scale, 0, 0.06 * scale, colour)
    add_cylinder(body, 0.01 * scale, 0.06 * scale, 0.082 * scale, WHITE)


def _marker(body: Body, colour: Colour, scale: float) -> None:
    x = 0.055 * scale
    add_box(body, (-x, -0.008, 0), (x / 2, 0.008, 0.016), WHITE, density=500)
    add_box(body, (x / 2, -0.009, 0), (x, 0.009, 0.018), colour, density=500)


def _book(body: Body, colour: Colour, scale: float) -> None:
    x, y, z = 0.035 * scale, 0.01, 0.075 * scale
    add_box(body, (-x, -y, 0), (x, y, z), colour, density=500)
    add_box(body, (0.004 - x, 0.003 - y, z), (x, y - 0.003, z + 0.001), WHITE)


def _jug(body: Body, colour: Colour, _scale: float) -> None:
    """Low, with a sloping spout at each end, so that it pours before the hand is level."""
    add_box(body, (-0.016, -0.02, 0), (0.016, 0.02, 0.005), colour)
    for side in (-1, 1):
        y = side * 0.021
        add_box(body, (-0.055, y - 0.003, 0), (0.055, y + 0.003, 0.042), colour, density=400)
        half_slope = -side * np.radians(33) / 2
        quat = np.cos(half_slope), 0, np.sin(half_slope), 0
        x, z = side * 0.035, 0.017
        add_box(
            body, (x - 0.024, -0.018, z - 0.002), (x + 0.024, 0.018, z + 0.002), colour, quat=quat
        )


def _screen(body: Body, colour: Colour, scale: float) -> None:
    add_block(body, (0.13 * scale, 0.025, 0.21 * scale), colour)


def marble(body: Body) -> None:
    body.add_geom(size=(0.007, 0, 0), rgba=(*WHITE, 1), density=2500)


@dataclass(frozen=True)
class Prop:
    build: Callable[[Body, Colour, float], None]
    colours: Sequence[Colour]
    footprint: tuple[float, float]  # half its length and width, m
    loose: bool = True
    symmetry: float = np.pi  # the smallest turn that leaves it the same to a gripper; 0: any turn


PROPS = {
    "cabinet": Prop(
        fixtures.cabinet, [(0.5, 0.32, 0.18), (0.42, 0.26, 0.16)], (0.12, 0.1), loose=False
    ),
    "caddy": Prop(
        fixtures.caddy, [(0.25, 0.45, 0.48), (0.22, 0.25, 0.3)], (0.065, 0.13), loose=False
    ),
    "plate": Prop(fixtures.plate, [WHITE, (0.95, 0.86, 0.86)], (0.075, 0.075), loose=False),
    "bowl": Prop(fixtures.bowl, [(0.6, 0.75, 0.3), (0.75, 0.35, 0.2)], (0.08, 0.08), loose=False),
    "slot": Prop(fixtures.slot, [(0.8, 0.62, 0.35), (0.2, 0.25, 0.5)], (0.064, 0.035), loose=False),
    "knob": Prop(fixtures.knob, [DARK, (0.25, 0.25, 0.3)], (0.045, 0.045), loose=False, symmetry=0),
    "button": Prop(fixtures.button, [_RED, _GREEN], (0.036, 0.036), loose=False),
    "box": Prop(fixtures.box, [(0.2, 0.65, 0.6), (0.9, 0.45, 0.3)], (0.055, 0.075), loose=False),
    "screen": Prop(_screen, [(0.3, 0.32, 0.4), (0.45, 0.42, 0.38)], (0.065, 0.013), loose=False),
    "sponge": Prop(_sponge, [_YELLOW, (0.95, 0.55, 0.6)], (0.04, 0.024)),
    "cube": Prop(_cube, [_RED, _ORANGE, _PURPLE, _GREEN], (0.02, 0.02), symmetry=np.pi / 2),
    "cup": Prop(_cup, [WHITE, _RED, _GREEN, _YELLOW, _ORANGE], (0.028, 0.028), symmetry=0),
    "blue cup": Prop(_cup, [_BLUE], (0.028, 0.028), symmetry=0),
    "left cup": Prop(_cup, [WHITE, _RED, _GREEN, _YELLOW, _ORANGE], (0.028, 0.028), symmetry=0),
    "right cup": Prop(_cup, [WHITE, _RED, _GREEN, _YELLOW, _ORANGE], (0.028, 0.028), symmetry=0),
    "book": Prop(_book, [_RED, _GREEN, _PURPLE], (0.035, 0.02)),
    "jug": Prop(_jug, [(0.3, 0.75, 0.8), (0.85, 0.4, 0.7)], (0.055, 0.024)),
    "ball": Prop(_ball, [_ORANGE, _BLUE, _YELLOW, _RED], (0.027, 0.027), symmetry=0),
    "bottle": Prop(_bottle, [(0.4, 0.2, 0.08), _GREEN, _BLUE], (0.02, 0.02), symmetry=0),
    "marker": Prop(_marker, [DARK, _RED, _BLUE], (0.055, 0.009)),
}
DISTRACTORS = ("sponge", "cube", "cup", "ball", "bottle", "marker")
