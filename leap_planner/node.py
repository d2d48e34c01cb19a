"""The blueprint planner's node."""

from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_planner.chat_blueprint import AnyBlueprintSettings, open_blueprint_planner
from leap_ros.msg import Blueprint, Decision, PlanRequest


class BlueprintPlannerNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("blueprint_planner")
        settings = declare(self, AnyBlueprintSettings)
        self._planner = open_blueprint_planner(settings)
        self._seed = Decision.UNKNOWN_SEED if settings.url else Decision.NO_CHANCE
        self._blueprints = self.publisher(topics.BLUEPRINT)
        self.subscribe(topics.PLAN_REQUEST, self._plan)

    def _plan(self, request: PlanRequest) -> None:
        header = request.image.header
        inputs = {topics.PLAN_REQUEST: header.stamp}
        self.deciding("blueprint", request.task_id, header, inputs, self._seed)
        with self.working_on(request.task_id):
            steps = self._planner.plan(request.instruction, convert.from_colour(request.image))
            self._blueprints.publish(Blueprint(header=header, task_id=request.task_id, steps=steps))


def main() -> None:
    run(BlueprintPlannerNode)
