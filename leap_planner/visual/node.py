"""The visual planner's node. It loads nothing and hears no camera until routing is switched on."""

from collections import deque
from typing import TYPE_CHECKING

from sensor_msgs.msg import CompressedImage

from leap_core.failures import FailureCode, TaskError
from leap_core.ros import convert, topics
from leap_core.ros.frames import Observation, observe
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_planner.visual.table import RoutingSettings
from leap_ros.msg import PrimitivePlan, Routes, TaskState, TrackedMasks

if TYPE_CHECKING:
    from leap_planner.visual.routing import Router


class VisualPlannerNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("visual_planner")
        self._settings = declare(self, RoutingSettings)
        self._router: Router | None = None
        self._plan: PrimitivePlan | None = None  # until it has its routes
        self._masks: TrackedMasks | None = None
        self._frames: deque[Observation] = deque(maxlen=topics.MASKS.depth)
        self._routes = self.publisher(topics.ROUTES)
        self._filmstrips = self.publisher(topics.FILMSTRIP)
        self.subscribe(topics.TASK_STATE, self._on_state)

    def _on_state(self, state: TaskState) -> None:
        if self._router or not state.routing:
            return
        self.problem = "loading"
        import torch

        from leap_planner.visual.routing import Router

        torch.set_num_threads(1)
        self._router = Router(self._settings)
        self.subscribe(topics.PLAN, self._on_plan)
        self.subscribe(topics.MASKS, self._on_masks)
        observe(self, self._on_frame)
        self.problem = ""

    def _on_plan(self, plan: PrimitivePlan) -> None:
        self._plan = plan

    def _on_masks(self, masks: TrackedMasks) -> None:
        self._masks = masks
        self._route()

    def _on_frame(self, seen: Observation) -> None:
        self._frames.append(seen)
        self._route()

    def _route(self) -> None:
        plan, masks = self._plan, self._masks
        if not (self._router and plan and masks and masks.task_id == plan.task_id):
            return
        seen = next((each for each in self._frames if each.header == masks.header), None)
        if seen is None:
            return
        self._plan = None
        inputs = seen.stamps(topics.SCENE_COLOUR, topics.SCENE_DEPTH, topics.ARM_STATE)
        self.deciding(
            "route", plan.task_id, seen.header, inputs | {topics.MASKS: seen.header.stamp}
        )
        with self.working_on(plan.task_id):
            primitives = list(map(convert.from_primitive, plan.primitives))
            hand = seen.arm.tool, seen.wrist.camera.pose
            routes = self._router.routes(primitives, convert.from_tracks(masks), seen.scene, hand)
            message = Routes(header=seen.header, task_id=plan.task_id)
            message.routes = list(map(convert.to_route, routes))
            self._routes.publish(message)
            for route in message.routes:
                if route.filmstrip:
                    picture = CompressedImage(
                        header=seen.header, format="png", data=route.filmstrip
                    )
                    self._filmstrips.publish(picture)
                if route.refusal:
                    raise TaskError(FailureCode.PLANNING_FAILED, route.refusal)


def main() -> None:
    run(VisualPlannerNode)
