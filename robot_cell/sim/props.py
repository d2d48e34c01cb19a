"""The things on the table, as MuJoCo bodies. Each stands on its body's origin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import mujoco
import numpy as np

Colour = Sequence[float]
Body: TypeAlias = mujoco.MjsBody

HIDDEN_GROUP = 3  # collides, but is not drawn
CABINET_SIZE = (0.24, 0.20, 0.19)  # the drawers slide out along its -y
DRAWER_FLOORS = {"bottom drawer": 0.018, "top drawer": 0.102}
DRAWER_HEIGHT = 0.074
DRAWER_TRAVEL = 0.15
HANDLE_REACH = 0.016
COMPARTMENT = 0.13  # the side of each of the caddy's two
CADDY_HEIGHT = 0.04
PLATE_RADIUS = 0.085
PLATE_HEIGHT = 0.012

_WHITE, _DARK = (0.92, 0.92, 0.9), (0.12, 0.12, 0.13)
_RED, _ORANGE, _YELLOW = (0.8, 0.12, 0.1), (0.95, 0.5, 0.1), (0.93, 0.83, 0.2)
_GREEN, _PURPLE, _BLUE = (0.15, 0.58, 0.25), (0.52, 0.2, 0.62), (0.12, 0.3, 0.85)


def add_box(
    body: Body, low: Sequence[float], high: Sequence[float], colour: Colour, **options: object
) -> None:
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        pos=np.add(high, low) / 2,
        size=np.subtract(high, low) / 2,
        rgba=(*colour, 1),
        **options,
    )


def _block(body: Body, size: Sequence[float], colour: Colour, z: float = 0.0) -> None:
    x, y, height = size[0] / 2, size[1] / 2, size[2]
    add_box(body, (-x, -y, z), (x, y, z + height), colour, density=500)


def _cylinder(
    body: Body, radius: float, low: float, high: float, colour: Colour, **options: object
) -> None:
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_CYLINDER,
        pos=(0, 0, (low + high) / 2),
        size=(radius, (high - low) / 2, 0),
        rgba=(*colour, 1),
        **{"density": 400, **options},
    )


def _ring(body: Body, radius: float, height: float, thickness: float, colour: Colour) -> None:
    """A wall that is only drawn: MuJoCo collides convex shapes alone."""
    sides = 20
    for angle in np.linspace(0, 2 * np.pi, sides, endpoint=False):
        middle = radius - thickness / 2
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            pos=(middle * np.cos(angle), middle * np.sin(angle), height / 2),
            quat=(np.cos(angle / 2), 0, 0, np.sin(angle / 2)),
            size=(thickness / 2, radius * np.tan(np.pi / sides), height / 2),
            rgba=(*colour, 1),
            contype=0,
            conaffinity=0,
            density=0,
        )


def _tray(body: Body, low: Sequence[float], high: Sequence[float], colour: Colour) -> None:
    (x0, y0, z0), (x1, y1, z1), wall = low, high, 0.005
    for part_low, part_high in (
        (low, (x1, y1, z0 + wall)),
        (low, (x0 + wall, y1, z1)),
        ((x1 - wall, y0, z0), high),
        (low, (x1, y0 + wall, z1)),
        ((x0, y1 - wall, z0), high),
    ):
        add_box(body, part_low, part_high, colour, density=400)


def _sponge(body: Body, colour: Colour, scale: float) -> None:
    length, width = 0.08 * scale, 0.048 * scale
    _block(body, (length, width, 0.024 * scale), colour)
    _block(body, (length, width, 0.008 * scale), (0.1, 0.38, 0.2), z=0.024 * scale)


def _cube(body: Body, colour: Colour, scale: float) -> None:
    _block(body, (0.04 * scale,) * 3, colour)


def _cup(body: Body, colour: Colour, scale: float) -> None:
    radius, height = 0.028 * scale, 0.078 * scale
    _cylinder(body, radius, 0, height, colour, group=HIDDEN_GROUP)
    _cylinder(body, radius - 0.002, 0, 0.005, colour, contype=0, conaffinity=0, density=0)
    _ring(body, radius, height, 0.004, colour)


def _ball(body: Body, colour: Colour, scale: float) -> None:
    radius = 0.027 * scale
    body.add_geom(size=(radius, 0, 0), pos=(0, 0, radius), rgba=(*colour, 1), density=300, condim=6)


def _bottle(body: Body, colour: Colour, scale: float) -> None:
    _cylinder(body, 0.02 * scale, 0, 0.06 * scale, colour)
    _cylinder(body, 0.01 * scale, 0.06 * scale, 0.082 * scale, _WHITE)


def _marker(body: Body, colour: Colour, scale: float) -> None:
    x = 0.055 * scale
    add_box(body, (-x, -0.008, 0), (x / 2, 0.008, 0.016), _WHITE, density=500)
    add_box(body, (x / 2, -0.009, 0), (x, 0.009, 0.018), colour, density=500)


def _plate(body: Body, colour: Colour, _scale: float) -> None:
    _cylinder(body, PLATE_RADIUS, 0, PLATE_HEIGHT, colour)
    _ring(body, PLATE_RADIUS, PLATE_HEIGHT + 0.005, 0.01, np.multiply(colour, 0.88).tolist())


def _caddy(body: Body, colour: Colour, _scale: float) -> None:
    """Its left compartment, for someone who stands behind the scene camera, is at -y."""
    half = COMPARTMENT / 2
    _tray(body, (-half, -COMPARTMENT, 0), (half, 0, CADDY_HEIGHT), colour)
    _tray(body, (-half, 0, 0), (half, COMPARTMENT, CADDY_HEIGHT), colour)


def _cabinet(body: Body, colour: Colour, _scale: float) -> None:
    x, y, z, wall = CABINET_SIZE[0] / 2, CABINET_SIZE[1] / 2, CABINET_SIZE[2], 0.01
    add_box(body, (-x, -y, z - wall), (x, y, z), colour)
    add_box(body, (-x, -y, 0), (x, y, wall), colour)
    add_box(body, (-x, -y, 0), (wall - x, y, z - wall), colour)
    add_box(body, (x - wall, -y, 0), (x, y, z - wall), colour)
    add_box(body, (-x, y - wall, 0), (x, y, z - wall), colour)
    inner, pale = x - wall - 0.003, (0.88, 0.8, 0.64)
    for name, floor in DRAWER_FLOORS.items():
        drawer = body.add_body(name=name, pos=(0, -y, floor))
        drawer.add_joint(
            name=name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=(0, -1, 0),
            range=(0, DRAWER_TRAVEL),
            frictionloss=2.0,
            damping=6.0,
        )
        _tray(drawer, (-inner, 0, 0), (inner, 2 * y - 2 * wall, 0.056), pale)
        add_box(drawer, (-inner, -0.002, 0), (inner, 0.006, DRAWER_HEIGHT), pale, density=400)
        middle = DRAWER_HEIGHT / 2
        add_box(drawer, (-0.04, -HANDLE_REACH, middle - 0.007), (0.04, 0, middle + 0.007), _DARK)


@dataclass(frozen=True)
class Prop:
    build: Callable[[Body, Colour, float], None]
    colours: Sequence[Colour]
    footprint: tuple[float, float]  # half its length and width, m
    loose: bool = True
    symmetry: float = np.pi  # the smallest turn that leaves it the same to a gripper; 0: any turn


PROPS = {
    "cabinet": Prop(_cabinet, [(0.5, 0.32, 0.18), (0.42, 0.26, 0.16)], (0.12, 0.1), loose=False),
    "caddy": Prop(_caddy, [(0.25, 0.45, 0.48), (0.22, 0.25, 0.3)], (0.065, 0.13), loose=False),
    "plate": Prop(_plate, [_WHITE, (0.95, 0.86, 0.86)], (0.075, 0.075), loose=False),
    "sponge": Prop(_sponge, [_YELLOW, (0.95, 0.55, 0.6)], (0.04, 0.024)),
    "cube": Prop(_cube, [_RED, _ORANGE, _PURPLE, _GREEN], (0.02, 0.02), symmetry=np.pi / 2),
    "cup": Prop(_cup, [_WHITE, _RED, _GREEN, _YELLOW, _ORANGE], (0.028, 0.028), symmetry=0),
    "blue cup": Prop(_cup, [_BLUE], (0.028, 0.028), symmetry=0),
    "ball": Prop(_ball, [_ORANGE, _BLUE, _YELLOW, _RED], (0.027, 0.027), symmetry=0),
    "bottle": Prop(_bottle, [(0.4, 0.2, 0.08), _GREEN, _BLUE], (0.02, 0.02), symmetry=0),
    "marker": Prop(_marker, [_DARK, _RED, _BLUE], (0.055, 0.009)),
}
DISTRACTORS = ("sponge", "cube", "cup", "ball", "bottle", "marker")
