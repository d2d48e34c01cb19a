"""`leap plan`: both planners in this process, and no arm."""

from pathlib import Path

from leap_core.arrays import Rgb
from leap_core.pictures import read_picture
from leap_core.primitives import Primitive
from leap_core.vlm.backend import open_backend
from leap_planner.blueprint import BlueprintPlanner, BlueprintSettings
from primitive_assembler.planner import PlannerSettings, PrimitivePlanner


def plan_only(instruction: str, image: Path | None) -> tuple[list[str], list[Primitive]]:
    return plan_picture(instruction, _demo_scene() if image is None else read_picture(image))


def plan_picture(instruction: str, picture: Rgb) -> tuple[list[str], list[Primitive]]:
    backend = open_backend(BlueprintSettings())
    blueprint = BlueprintPlanner(BlueprintSettings(), backend).plan(instruction, picture)
    return blueprint, PrimitivePlanner(PlannerSettings(), backend).plan(blueprint, picture)


def _demo_scene() -> Rgb:
    from robot_cell.sim.tasks import find_task
    from robot_cell.sim.world import World

    return World(find_task("T1"), 0).capture()[0].rgb
