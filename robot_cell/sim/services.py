"""What the simulated and the mock cell both offer: a choice of scene, and a judge."""

from collections.abc import Callable

from pydantic import Field

from leap_core.failures import FailureCode, TaskError
from leap_core.files import Strict
from leap_core.ros import topics
from leap_core.ros.node import LeapNode
from robot_cell.scene_service import offer_scenes
from robot_cell.sim import truth
from robot_cell.sim.world import World


class SceneSettings(Strict):
    task: str = Field("T1", description="Whose scene to lay out: T1, or FILE.yaml:TASK")
    seed: int = Field(0, ge=0, description="Decides positions, looks and light")


def offer_scene_services(
    node: LeapNode, world: Callable[[], World], load: Callable[[str, int], float]
) -> None:
    def judge() -> str:
        if unmet := truth.unmet_goals(world()):
            raise TaskError(FailureCode.NONE, "; ".join(unmet))
        return "every goal is met"

    node.offer(topics.JUDGE, judge)
    offer_scenes(node, load)
