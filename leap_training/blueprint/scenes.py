"""Pictures for the planners' training: scenes of the simulated cell, and ones unlike it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import cv2
import mujoco
import numpy as np

from leap_core.arrays import Floats, Rgb
from leap_core.geometry import Camera, make_pose, pose_from_vector, tool_down
from leap_planner.prerequisites import CUP, ON_PLATE, SHUT
from robot_cell import kinematics
from robot_cell.sim.fixtures import DRAWER_HEIGHT
from robot_cell.sim.layout import Layout, draw_layout
from robot_cell.sim.model import SCENE_CAMERA, build_model
from robot_cell.sim.props import PROPS
from robot_cell.sim.render import Renderer
from robot_cell.sim.tasks import FIRST_TRAINING_SEED, Task, load_tasks
from robot_cell.sim.world import ELBOW_UP, World

_SEEDS_APART = 100_000
_SMALL_THINGS = ("sponge", "cube", "cup", "ball", "bottle", "marker")
_OTHER_FIXTURES = ("caddy", "bowl", "slot", "knob", "button", "box")
_OPENED: tuple[Literal["top drawer", "bottom drawer", "none"], ...] = (
    "top drawer",
    "bottom drawer",
    "none",
)
_AJAR = 0.06  # m; a drawer that is open less than this takes nothing
_VISIBLE = 120  # pixels


@dataclass(frozen=True, eq=False)
class Scene:
    """A picture, and where in it each counted thing is, as shares of its width and height."""

    picture: Rgb
    points: dict[str, list[tuple[float, float]]]


def random_pictures(seed: int = 0) -> Iterator[Rgb]:
    """Coloured rectangles, which keep a plan from depending on what one cell looks like."""
    generator = np.random.default_rng(seed)
    while True:
        picture = np.full((480, 640, 3), generator.integers(0, 256, 3), np.uint8)
        for _ in range(generator.integers(0, 20)):
            x, y, width, height = generator.integers((0, 0, 10, 10), (640, 480, 250, 250)).tolist()
            colour = generator.integers(0, 256, 3).tolist()
            cv2.rectangle(picture, (x, y), (x + width, y + height), colour, cv2.FILLED)
        yield picture


def scene_pictures(seed: int = 0) -> Iterator[Rgb]:
    """First frames of the first task, on seeds that evaluation never uses."""
    for index in count(FIRST_TRAINING_SEED + seed * _SEEDS_APART):
        yield World(load_tasks()["T1"], index).capture()[0].rgb


def counted_scenes(seed: int = 0) -> Iterator[Scene]:
    """The cell before a task or in the middle of one, labelled from the simulator's truth."""
    for index in count(FIRST_TRAINING_SEED + seed * _SEEDS_APART):
        rng = np.random.default_rng(index)
        task = scene_task(rng)
        layout = _disturb(draw_layout(task, index), task, rng)
        if (joints := kinematics.inverse(layout.tool, ELBOW_UP)) is not None:
            yield _photograph(layout, task, joints, rng)


def scene_task(rng: np.random.Generator) -> Task:
    """What stands in a scene. Much more would not fit on the table."""
    first, second = rng.permutation(_SMALL_THINGS)[:2].tolist()
    fixtures = ["caddy"] if rng.random() < 0.65 else rng.permutation(_OTHER_FIXTURES)[:2].tolist()
    fixtures += ["plate"] if rng.random() < 0.93 else []
    opened = _OPENED[rng.choice(3)]
    lying = {first: "plate"} if "plate" in fixtures and rng.random() < 0.45 else {}
    if rng.random() < 0.3:
        lying[second] = str(rng.choice(["cabinet", "cabinet" if opened == "none" else opened]))
    # Nothing lies where a task that is kept for evaluation would leave it.
    lying = {
        thing: place for thing, place in lying.items() if (thing, place) != ("cube", "cabinet")
    }
    things = ["left cup", "right cup"][: rng.choice(3, p=(0.3, 0.25, 0.45))]
    if len(things) < 2 and rng.random() < 0.3:
        things.append(str(rng.choice(["book", "jug"])))
    return Task(
        suite="",
        instruction="",
        fixtures=tuple(fixtures),
        things=tuple(things),
        lying=lying,
        open=opened,
        goals=(),
    )


def _disturb(layout: Layout, task: Task, rng: np.random.Generator) -> Layout:
    """Drawers left ajar, things off the middle of the plate, and an arm that stopped on its way."""
    openings = {
        name: rng.uniform(0.085, 0.15)
        if opening
        else float(rng.choice([0, 0, 0, rng.uniform(0, 0.035)]))
        for name, opening in layout.drawer_openings.items()
    }
    if task.open != "none" and rng.random() < 0.1:
        openings = {name: rng.uniform(0.085, 0.15) for name in openings}
    placed = {placement.name: placement for placement in layout.placements}
    for name in (name for name, place in task.lying.items() if place == "plate"):
        x, y = np.add(rng.uniform(-0.02, 0.02, 2), (placed[name].x, placed[name].y))
        placed[name] = replace(placed[name], x=x, y=y)
    tool = layout.tool
    if rng.random() < 0.35:
        x, y, z = rng.uniform((0.32, -0.4, 0.12), (0.7, 0.2, 0.32))
        if "plate" in placed and rng.random() < 0.3:
            x, y = rng.normal((placed["plate"].x, placed["plate"].y), 0.04)
        tool = make_pose((x, y, z), tool_down(rng.uniform(-1.2, 1.2)))
        loose = [name for name in placed if PROPS[name].loose and name not in task.lying]
        if loose and rng.random() < 0.7:
            held = rng.choice(loose)
            placed[held] = replace(placed[held], x=x, y=y, z=z - 0.03)
    return replace(layout, placements=list(placed.values()), drawer_openings=openings, tool=tool)


def _photograph(layout: Layout, task: Task, joints: Floats, rng: np.random.Generator) -> Scene:
    """A `World` would also let things settle and draw the wrist's view, in thrice the time."""
    model = build_model(layout)
    data = mujoco.MjData(model)
    data.qpos[:6] = joints
    for name, opening in layout.drawer_openings.items():
        data.joint(name).qpos = opening
    mujoco.mj_kinematics(model, data)
    nudge = pose_from_vector(rng.normal(0, 0.012, 6))
    camera = Camera(640, 480, 605.0, 605.0, 319.5, 239.5, SCENE_CAMERA @ nudge)
    renderer = Renderer(model, layout, None)
    bodies = renderer.body_ids(data, camera)

    def middles(names: list[str]) -> list[tuple[float, float]]:
        found = [np.argwhere(bodies == model.body(name).id) for name in names]
        return [share(pixels.mean(axis=0)[::-1]) for pixels in found if len(pixels) > _VISIBLE]

    def share(pixel: Floats) -> tuple[float, float]:
        x, y = np.clip(pixel / (camera.width, camera.height), 0, 1).round(4).tolist()
        return x, y

    points = {
        CUP: middles([p.name for p in layout.placements if p.name.endswith("cup")]),
        ON_PLATE: middles([name for name, place in task.lying.items() if place == "plate"]),
    }
    for level, what in SHUT.items():
        front = data.body(f"{level} drawer").xpos + np.array([[0, 0, DRAWER_HEIGHT / 2]])
        is_shut = layout.drawer_openings[f"{level} drawer"] < _AJAR
        points[what] = [share(camera.project(front)[0][0])] if is_shut else []
    return Scene(renderer.picture(data, camera, rng, with_depth=False)[0], points)
