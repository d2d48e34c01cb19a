"""`leap plan`: both planners in this process, and no arm."""

from pathlib import Path

from leap_core.arrays import Rgb
from leap_core.pictures import read_picture
from leap_core.primitives import Primitive
from leap_core.vlm.backend import VlmSettings, open_backend
from leap_planner.chat_blueprint import AnyBlueprintSettings, open_blueprint_planner
from leap_tools.node_settings import checked_settings
from primitive_assembler.planner import PlannerSettings, PrimitivePlanner

Plans = tuple[list[str], list[Primitive]]


def plan_only(instruction: str, image: Path | None, models: str, params: Path | None) -> Plans:
    picture = demo_scene() if image is None else read_picture(image)
    first = checked_settings("blueprint_planner", AnyBlueprintSettings, models, params)
    second = checked_settings("primitive_planner", PlannerSettings, models, params)
    return plan_picture(instruction, picture, first, second)


def plan_picture(
    instruction: str,
    picture: Rgb,
    first: AnyBlueprintSettings | None = None,
    second: PlannerSettings | None = None,
) -> Plans:
    """With these settings of the two planners, which share the small model if they can."""
    first, second = first or AnyBlueprintSettings(), second or PlannerSettings()
    same = all(getattr(first, key) == getattr(second, key) for key in VlmSettings.model_fields)
    shared = open_backend(first) if same and first.backend == "small" else None
    blueprint = open_blueprint_planner(first, shared).plan(instruction, picture)
    return blueprint, PrimitivePlanner(second, shared).plan(blueprint, picture)


def demo_scene() -> Rgb:
    from robot_cell.sim.tasks import find_task
    from robot_cell.sim.world import World

    return World(find_task("T1"), 0).capture()[0].rgb
