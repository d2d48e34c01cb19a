"""The blueprint planner's node."""

from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_planner.chat_blueprint import AnyBlueprintSettings, open_blueprint_planner
from leap_ros.msg import Blueprint, PlanRequest


class BlueprintPlannerNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("blueprint_planner")
        self._planner = open_blueprint_planner(declare(self, AnyBlueprintSettings))
        self._blueprints = self.publisher(topics.BLUEPRINT)
        self.subscribe(topics.PLAN_REQUEST, self._plan)

    def _plan(self, request: PlanRequest) -> None:
        with self.working_on(request.task_id):
            steps = self._planner.plan(request.instruction, convert.from_colour(request.image))
            header = request.image.header
            self._blueprints.publish(Blueprint(header=header, task_id=request.task_id, steps=steps))


def main() -> None:
    run(BlueprintPlannerNode)
