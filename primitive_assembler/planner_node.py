"""The primitive planner's node."""

from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_ros.msg import Blueprint, Decision, PlanRequest, PrimitivePlan
from primitive_assembler.planner import PlannerSettings, PrimitivePlanner


class PrimitivePlannerNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("primitive_planner")
        settings = declare(self, PlannerSettings)
        self._planner = PrimitivePlanner(settings)
        self._seed = Decision.UNKNOWN_SEED if settings.url else Decision.NO_CHANCE
        self._request = PlanRequest()
        self._blueprint = Blueprint()
        self._plans = self.publisher(topics.PROPOSAL)
        self.subscribe(topics.PLAN_REQUEST, self._on_request)
        self.subscribe(topics.BLUEPRINT, self._on_blueprint)

    def _on_request(self, request: PlanRequest) -> None:
        self._request = request
        self._plan()

    def _on_blueprint(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self._plan()

    def _plan(self) -> None:
        blueprint = self._blueprint
        if blueprint.task_id != self._request.task_id:
            return
        inputs = dict.fromkeys((topics.PLAN_REQUEST, topics.BLUEPRINT), blueprint.header.stamp)
        self.deciding("primitives", blueprint.task_id, blueprint.header, inputs, self._seed)
        with self.working_on(blueprint.task_id):
            plan = self._planner.plan(blueprint.steps, convert.from_colour(self._request.image))
            message = PrimitivePlan(header=blueprint.header, task_id=blueprint.task_id)
            message.primitives = [convert.to_primitive(primitive) for primitive in plan]
            self._plans.publish(message)


def main() -> None:
    run(PrimitivePlannerNode)
