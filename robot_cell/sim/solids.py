"""The shapes that props are built from."""

from collections.abc import Sequence
from typing import TypeAlias

import mujoco
import numpy as np

Colour = Sequence[float]
Body: TypeAlias = mujoco.MjsBody

HIDDEN_GROUP = 3  # collides, but is not drawn
WHITE, DARK = (0.92, 0.92, 0.9), (0.12, 0.12, 0.13)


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


def add_block(body: Body, size: Sequence[float], colour: Colour, z: float = 0.0) -> None:
    x, y, height = size[0] / 2, size[1] / 2, size[2]
    add_box(body, (-x, -y, z), (x, y, z + height), colour, density=500)


def add_cylinder(
    body: Body, radius: float, low: float, high: float, colour: Colour, **options: object
) -> None:
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_CYLINDER,
        pos=(0, 0, (low + high) / 2),
        size=(radius, (high - low) / 2, 0),
        rgba=(*colour, 1),
        **{"density": 400, **options},
    )


def add_ring(
    body: Body,
    radius: float,
    height: float,
    thickness: float,
    colour: Colour,
    *,
    solid: bool = False,
) -> None:
    """A wall of many boxes, which makes collisions slow; so most are only drawn."""
    sides = 20
    for angle in np.linspace(0, 2 * np.pi, sides, endpoint=False):
        middle = radius - thickness / 2
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            pos=(middle * np.cos(angle), middle * np.sin(angle), height / 2),
            quat=(np.cos(angle / 2), 0, 0, np.sin(angle / 2)),
            size=(thickness / 2, radius * np.tan(np.pi / sides), height / 2),
            rgba=(*colour, 1),
            contype=int(solid),
            conaffinity=int(solid),
            density=0,
        )


def add_tray(body: Body, low: Sequence[float], high: Sequence[float], colour: Colour) -> None:
    (x0, y0, z0), (x1, y1, z1), wall = low, high, 0.005
    for part_low, part_high in (
        (low, (x1, y1, z0 + wall)),
        (low, (x0 + wall, y1, z1)),
        ((x1 - wall, y0, z0), high),
        (low, (x1, y0 + wall, z1)),
        ((x0, y1 - wall, z0), high),
    ):
        add_box(body, part_low, part_high, colour, density=400)
