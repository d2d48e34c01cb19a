"""The service with which every simulated cell lays out another scene."""

from collections.abc import Callable

from leap_core.failures import InputError, TaskError
from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode
from leap_ros.srv import LoadScene


def offer_scenes(node: LeapNode, load: Callable[[str, int], float]) -> None:
    """`load` takes a task and a seed, and returns the stamp of the new scene's first frame."""

    def load_scene(request: LoadScene.Request, _: LoadScene.Response) -> LoadScene.Response:
        if request.seed < 0:
            return LoadScene.Response(message="The seed is negative.")
        try:
            stamp = load(request.task, request.seed)
        except (InputError, TaskError) as error:
            return LoadScene.Response(message=str(error))
        node.describe(scene=request.task, seed=request.seed)
        return LoadScene.Response(success=True, stamp=convert.to_stamp(stamp))

    node.create_service(LoadScene, topics.LOAD_SCENE, load_scene)
