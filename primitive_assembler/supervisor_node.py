"""The supervisor's node: the ExecuteTask action."""

import time
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from leap_core.failures import FailureCode, TaskError
from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_ros import msg
from leap_ros.action import ExecuteTask
from primitive_assembler.supervisor import FRAMES, Supervisor
from primitive_assembler.task import Phase, SupervisorSettings, Task

_STATE_PERIOD = 0.1  # s; the arm takes these messages as the supervisor's heartbeat


class SupervisorNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("supervisor")
        self._settings = declare(self, SupervisorSettings)
        self._supervisor = Supervisor(self._settings)
        self._image: Image | None = None
        self._running: tuple[ServerGoalHandle, Future] | None = None
        self._announced: tuple[str, Phase, int] | None = None
        self._states = self.publisher(topics.TASK_STATE)
        self._requests = self.publisher(topics.PLAN_REQUEST)
        self._plans = self.publisher(topics.PLAN)
        self._planned_on = Header()
        self.problem = "starting"
        for topic, handler in (
            (topics.DIAGNOSTICS, self._on_diagnostics),
            (topics.MASKS, self._on_masks),
            (topics.ARM_STATE, self._on_arm),
            (topics.BLUEPRINT, self._on_blueprint),
            (topics.PROPOSAL, self._on_plan),
            (topics.TASK_EVENTS, self._on_event),
        ):
            self.subscribe(topic, self._announcing(handler))
        self.subscribe(topics.SCENE_COLOUR, self._on_image)
        self.offer(topics.ACCEPT, self._accept)
        self.every(_STATE_PERIOD, self._tick)
        self._server = ActionServer(
            self,
            ExecuteTask,
            topics.EXECUTE_TASK,
            self._execute,
            cancel_callback=lambda _goal: CancelResponse.ACCEPT,
        )

    async def _execute(self, goal: ServerGoalHandle) -> ExecuteTask.Result:
        request = goal.request
        try:
            task = self._supervisor.start(
                request.instruction, time.monotonic(), plan_only=request.plan_only
            )
        except TaskError as error:
            # Aborted, not rejected: a rejection cannot say why.
            goal.abort()
            return ExecuteTask.Result(failure=convert.to_failure(error))
        finished = Future()
        self._running = goal, finished
        self._announce()
        await finished
        if task.failure is None:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        failure = convert.to_failure(task.failure)
        return ExecuteTask.Result(success=task.failure is None, failure=failure, **_progress(task))

    def _announcing(self, handler: Callable[[Any], None]) -> Callable[[Any], None]:
        def handle(message: Any) -> None:
            handler(message)
            self._announce()

        return handle

    def _announce(self, *, repeat: bool = False) -> None:
        task = self._supervisor.task
        news = task.id, task.phase, task.course.done
        if news == self._announced and not repeat:
            return
        state = msg.TaskState(task_id=task.id, phase=int(task.phase), instruction=task.instruction)
        state.closed_loop, state.routing = self._settings.closed_loop, self._settings.routing
        state.failure = convert.to_failure(task.failure)
        self._states.publish(state)
        if self._announced is None or news[:2] != self._announced[:2]:
            self._hand_over(task)
        if self._running and news != self._announced:
            goal, finished = self._running
            goal.publish_feedback(ExecuteTask.Feedback(state=state, **_progress(task)))
            if task.phase is Phase.IDLE:
                self._running = None
                finished.set_result(None)
        self._announced = news

    def _hand_over(self, task: Task) -> None:
        """Give the nodes their work for the phase that has just begun."""
        if self._image is not None and task.phase in (Phase.PLANNING, Phase.RECOVERING):
            self._planned_on = self._image.header
        if task.phase is Phase.PLANNING:
            self._requests.publish(
                msg.PlanRequest(task_id=task.id, instruction=task.request, image=self._image)
            )
        elif task.phase is Phase.GROUNDING:
            plan = msg.PrimitivePlan(header=self._planned_on, task_id=task.id)
            plan.primitives = [convert.to_primitive(primitive) for primitive in task.plan]
            self._plans.publish(plan)

    def _tick(self) -> None:
        supervisor, now = self._supervisor, time.monotonic()
        if self._running and self._running[0].is_cancel_requested:
            supervisor.fail(supervisor.task.id, TaskError(FailureCode.CANCELLED, "Cancelled."))
        supervisor.tick(now)
        self.problem = supervisor.obstacle(now)
        self.values = self.values | supervisor.processes  # those of which that was said
        self._announce(repeat=True)

    def _accept(self) -> str:
        self._supervisor.accept()
        self._announce()
        return "Accepted."

    def _on_image(self, image: Image) -> None:
        self._image = image

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            namespace, _, name = status.name.rpartition("/")
            ours = status.name.startswith("/") and namespace == self.get_namespace().rstrip("/")
            if ours and name != self.get_name():
                problem = status.message if status.level == DiagnosticStatus.ERROR else ""
                self._supervisor.hear(name, time.monotonic(), problem)
                if process := {v.key: v.value for v in status.values}.get(topics.PROCESS_ID):
                    self._supervisor.recognise(name, process)
                if status.message == topics.GROUNDING:
                    self._supervisor.hear(FRAMES, time.monotonic())

    def _on_masks(self, masks: msg.TrackedMasks) -> None:
        if self._image is None:
            return
        self._supervisor.hear(FRAMES, time.monotonic())
        arm, pictured = masks.arm, convert.seconds(self._image.header.stamp)
        if not (arm.task_id or arm.moving) and pictured >= convert.seconds(masks.header.stamp):
            held = next((mask.name for mask in masks.masks if mask.held), "")
            self._supervisor.take_view(held, holding=arm.holding)

    def _on_arm(self, arm: msg.ArmState) -> None:
        self._supervisor.take_arm(arm.task_id, convert.from_failure(arm.stop), moving=arm.moving)

    def _on_blueprint(self, blueprint: msg.Blueprint) -> None:
        self._supervisor.take_blueprint(blueprint.task_id, list(blueprint.steps))

    def _on_plan(self, plan: msg.PrimitivePlan) -> None:
        self._supervisor.take_plan(plan.task_id, list(map(convert.from_primitive, plan.primitives)))

    def _on_event(self, event: msg.TaskEvent) -> None:
        if failure := convert.from_failure(event.failure):
            undone = convert.from_primitive(event.undone) if event.undone.name else None
            self._supervisor.take_failure(event.task_id, failure, undone)
        elif event.kind == msg.TaskEvent.PLAN_CHECKED:
            self._supervisor.plan_passed(event.task_id, event.source)
        elif event.kind == msg.TaskEvent.PRIMITIVE_DONE:
            self._supervisor.primitive_done(event.task_id, event.primitive_index)

    def close(self) -> None:
        self._states.publish(msg.TaskState(phase=msg.TaskState.IDLE))


def _progress(task: Task) -> dict[str, Any]:
    return {
        "blueprint": task.steps,
        "primitives": [convert.to_primitive(primitive) for primitive in task.course.plan],
        "primitives_done": task.course.done,
        "retries": [convert.to_failure(setback) for setback in task.retries],
    }


def main() -> None:
    run(SupervisorNode)
