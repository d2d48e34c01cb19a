"""The switch monitor's node: says with every frame which primitive is running."""

from leap_core.attempts import task_of
from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_ros.msg import ActivePrimitive, PrimitivePlan, TaskEvent, TaskState, TrackedMasks
from primitive_assembler.monitor import MonitorSettings, SwitchMonitor
from primitive_assembler.outcomes import Outcomes
from primitive_assembler.rules import Rules, rules_path


class SwitchMonitorNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("switch_monitor")
        self._settings = declare(self, MonitorSettings)
        self._rules = Rules(rules_path(self._settings.rules))
        self.describe(rules=self._rules.code, rules_sha256=self._rules.digest)
        self._task_id = ""
        self._monitor: SwitchMonitor | None = None
        self._closed_loop = True
        self._outcomes: Outcomes | None = None
        self._active = self.publisher(topics.ACTIVE_PRIMITIVE)
        self.subscribe(topics.TASK_STATE, self._on_state)
        self.subscribe(topics.PLAN, self._on_plan)
        self.subscribe(topics.MASKS, self._on_masks)

    def _on_state(self, state: TaskState) -> None:
        if state.task_id:
            self._closed_loop = state.closed_loop

    def _on_plan(self, message: PrimitivePlan) -> None:
        if task_of(message.task_id) != task_of(self._task_id):
            self._outcomes = Outcomes(self._settings.drawer_open) if self._closed_loop else None
        self._task_id, self._monitor = message.task_id, None
        with self.working_on(message.task_id):
            plan = [convert.from_primitive(primitive) for primitive in message.primitives]
            timeout = self._settings.primitive_timeout
            self._monitor = SwitchMonitor(plan, self._rules, timeout, self._outcomes)
            self.report(message.task_id, TaskEvent.PLAN_CHECKED)

    def _on_masks(self, masks: TrackedMasks) -> None:
        active = ActivePrimitive(header=masks.header, task_id=masks.arm.task_id, index=-1)
        if self._monitor and masks.task_id == masks.arm.task_id == self._task_id:
            # Put back only if this frame goes well: a plan that failed or ended stays over.
            monitor, self._monitor = self._monitor, None
            self.deciding("switch", self._task_id, masks.header, {topics.MASKS: masks.header.stamp})
            with self.working_on(self._task_id):
                if monitor.update(convert.from_arm_state(masks.arm), convert.from_tracks(masks)):
                    done = {"header": masks.header, "primitive_index": monitor.index - 1}
                    self.report(self._task_id, TaskEvent.PRIMITIVE_DONE, **done)
                if not monitor.finished:
                    self._monitor = monitor
                if not (monitor.finished or monitor.waiting):
                    active.index = monitor.index
                    active.primitive = convert.to_primitive(monitor.plan[monitor.index])
        self._active.publish(active)


def main() -> None:
    run(SwitchMonitorNode)
