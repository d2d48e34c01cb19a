"""What the simulated and the mock cell both offer: a choice of scene, and a judge."""

from collections.abc import Callable

from pydantic import Field

from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.files import Strict
from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode
from leap_ros.srv import LoadScene
from robot_cell.sim import truth
from robot_cell.sim.world import World


class SceneSettings(Strict):
    task: str = Field("T1", description="Whose scene to lay out: T1, or FILE.yaml:TASK")
    seed: int = Field(0, ge=0, description="Decides positions, looks and light")


def offer_scene_services(
    node: LeapNode, world: Callable[[], World], load: Callable[[str, int], float]
) -> None:
    """`load` takes a task and a seed, and returns the stamp of the new scene's first frame."""

    def judge() -> str:
        if unmet := truth.unmet_goals(world()):
            raise TaskError(FailureCode.NONE, "; ".join(unmet))
        return "every goal is met"

    def load_scene(request: LoadScene.Request, _: LoadScene.Response) -> LoadScene.Response:
        if request.seed < 0:
            return LoadScene.Response(message="The seed is negative.")
        try:
            stamp = load(request.task, request.seed)
        except (InputError, TaskError) as error:
            return LoadScene.Response(message=str(error))
        return LoadScene.Response(success=True, stamp=convert.to_stamp(stamp))

    node.offer(topics.JUDGE, judge)
    node.create_service(LoadScene, topics.LOAD_SCENE, load_scene)
