"""The props that are fixed to the table. A moving part's joint has the name that people use."""

from collections.abc import Sequence

import mujoco
import numpy as np

from robot_cell.sim.solids import (
    DARK,
    WHITE,
    Body,
    Colour,
    add_box,
    add_cylinder,
    add_ring,
    add_tray,
)

CABINET_SIZE = (0.24, 0.20, 0.19)  # the drawers slide out along its -y
DRAWER_FLOORS = {"bottom drawer": 0.018, "top drawer": 0.102}
DRAWER_HEIGHT = 0.074
DRAWER_TRAVEL = 0.15
HANDLE = (0.0, -0.03, DRAWER_HEIGHT / 2)  # where the fingers take it, in the drawer's frame
COMPARTMENT = 0.13  # the side of each of the caddy's two
CADDY_HEIGHT = 0.04
PLATE_RADIUS = 0.085
PLATE_HEIGHT = 0.012
BOWL_RADIUS = 0.08
SLOT = (0.048, 0.019)  # half its length and width
KNOB_HEIGHT = 0.045
BUTTON_HEIGHT = 0.042
LID_TAB = (0.0, 0.085, 0.028)  # where the fingers take it, from the hinge
_STEEL = (0.35, 0.36, 0.4)


def _mount(parent: Body, name: str, position: Sequence[float], **play: float) -> Body:
    """A moving part that gives a little, as runners and hinges do: N/m along each axis named."""
    part = parent.add_body(name=name, pos=position, gravcomp=1)
    for axis, stiffness in play.items():
        part.add_joint(
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=np.eye(3)["xyz".index(axis)],
            stiffness=stiffness,
            damping=40.0,
            armature=0.3,
        )
    return part


def plate(body: Body, colour: Colour, _scale: float) -> None:
    add_cylinder(body, PLATE_RADIUS, 0, PLATE_HEIGHT, colour)
    add_ring(body, PLATE_RADIUS, PLATE_HEIGHT + 0.005, 0.01, np.multiply(colour, 0.88).tolist())


def caddy(body: Body, colour: Colour, _scale: float) -> None:
    """Its left compartment, for someone who stands behind the scene camera, is at -y."""
    half = COMPARTMENT / 2
    add_tray(body, (-half, -COMPARTMENT, 0), (half, 0, CADDY_HEIGHT), colour)
    add_tray(body, (-half, 0, 0), (half, COMPARTMENT, CADDY_HEIGHT), colour)


def cabinet(body: Body, colour: Colour, _scale: float) -> None:
    x, y, z, wall = CABINET_SIZE[0] / 2, CABINET_SIZE[1] / 2, CABINET_SIZE[2], 0.01
    add_box(body, (-x, -y, z - wall), (x, y, z), colour)
    add_box(body, (-x, -y, 0), (x, y, wall), colour)
    add_box(body, (-x, -y, 0), (wall - x, y, z - wall), colour)
    add_box(body, (x - wall, -y, 0), (x, y, z - wall), colour)
    add_box(body, (-x, y - wall, 0), (x, y, z - wall), colour)
    inner, pale = x - wall - 0.003, (0.88, 0.8, 0.64)
    for name, floor in DRAWER_FLOORS.items():
        drawer = _mount(body, name, (0, -y, floor), x=2e3, z=1e4)
        drawer.add_joint(
            name=name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=(0, -1, 0),
            range=(0, DRAWER_TRAVEL),
            frictionloss=2.0,
            damping=6.0,
        )
        add_tray(drawer, (-inner, 0, 0), (inner, 2 * y - 2 * wall, 0.056), pale)
        add_box(drawer, (-inner, -0.002, 0), (inner, 0.006, DRAWER_HEIGHT), pale, density=400)
        middle = DRAWER_HEIGHT / 2
        add_box(drawer, (-0.018, -0.038, middle - 0.009), (0.018, 0, middle + 0.009), DARK)


def bowl(body: Body, colour: Colour, _scale: float) -> None:
    add_cylinder(body, BOWL_RADIUS, 0, 0.008, colour)
    add_ring(body, BOWL_RADIUS + 0.006, 0.04, 0.008, colour, solid=True)


def slot(body: Body, colour: Colour, _scale: float) -> None:
    (x, y), wall, height = SLOT, 0.016, 0.03
    add_box(body, (-x, -y, 0), (x, y, 0.005), colour)
    for side in (-1, 1):
        low, high = sorted((side * y, side * (y + wall)))
        add_box(body, (-x - wall, low, 0), (x + wall, high, height), colour)
        low, high = sorted((side * x, side * (x + wall)))
        add_box(body, (low, -y, 0), (high, y, height), colour)


def knob(body: Body, colour: Colour, _scale: float) -> None:
    """It turns clockwise, seen from above."""
    add_cylinder(body, 0.036, 0, 0.008, WHITE, contype=0, conaffinity=0)
    dial = _mount(body, "knob/dial", (0, 0, 0), x=2e3, y=2e3, z=2e3)
    dial.add_joint(name="knob", axis=(0, 0, -1), frictionloss=0.02, damping=0.005, armature=1e-4)
    add_cylinder(dial, 0.023, 0.01, KNOB_HEIGHT, colour)
    add_box(dial, (0, -0.003, KNOB_HEIGHT), (0.02, 0.003, KNOB_HEIGHT + 0.001), WHITE)


def button(body: Body, colour: Colour, _scale: float) -> None:
    """It stays down once it is pressed."""
    drawn = {"contype": 0, "conaffinity": 0}
    add_cylinder(body, 0.036, 0, 0.026, (0.95, 0.8, 0.1), **drawn)
    cap = _mount(body, "button/cap", (0, 0, 0), z=3e3)
    slide = {"type": mujoco.mjtJoint.mjJNT_SLIDE, "axis": (0, 0, -1), "range": (0, 0.008)}
    cap.add_joint(name="button", frictionloss=2.0, damping=4.0, armature=0.5, **slide)
    add_cylinder(cap, 0.026, 0.02, BUTTON_HEIGHT, colour)


def box(body: Body, colour: Colour, _scale: float) -> None:
    """Its lid has a stiff hinge on the -y side."""
    add_tray(body, (-0.05, -0.05, 0), (0.05, 0.05, 0.048), _STEEL)
    lid = _mount(body, "lid", (0, -0.05, 0.05), x=2e3, y=2e3, z=2e3)
    lid.add_joint(
        name="lid", axis=(1, 0, 0), range=(0, 1.9), frictionloss=0.04, damping=0.01, armature=2e-3
    )
    add_box(lid, (-0.052, 0, 0), (0.052, 0.104, 0.006), colour, density=400)
    _, y, z = LID_TAB
    add_box(lid, (-0.016, y - 0.012, 0.006), (0.016, y + 0.012, z + 0.016), colour, density=400)
