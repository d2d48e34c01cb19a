"""The one owner of a task's state. Times are seconds on a monotonic wall clock."""

import math

from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Primitive
from primitive_assembler.recovery import Step, split_steps
from primitive_assembler.task import Phase, SupervisorSettings, Task

LOOP_NODES = (
    "blueprint_planner",
    "primitive_planner",
    "mask_tracker",
    "switch_monitor",
    "vla_executor",
    "arm",
)
# Each of these must pass a plan before the arm may move.
CHECKERS = frozenset({"mask_tracker", "switch_monitor", "vla_executor"})
FRAMES = "camera frames"
_RECORDER = "recorder"
_SILENT = "nothing is heard from"
_BRAKING_TIME = 5.0  # s
# Only these are ever retried. A stop, a fault or a lost node is for a person to look at.
_SETBACKS = frozenset(
    {
        FailureCode.OBJECT_LOST,
        FailureCode.OUTCOME_FAILED,
        FailureCode.PRIMITIVE_TIMEOUT,
        FailureCode.SCENE_CHANGED,
        FailureCode.STALLED,
    }
)


class Supervisor:
    """Every method that is about a task takes an attempt's id, and ignores news of any other."""

    def __init__(self, settings: SupervisorSettings) -> None:
        self._settings = settings
        needed = (*LOOP_NODES, FRAMES, *["visual_planner"] * settings.routing)
        self._heard: dict[str, float] = dict.fromkeys(needed, -math.inf)
        self._problems: dict[str, str] = {}
        self.processes: dict[str, str] = {}  # the one that was last heard, by node
        self._arm_stop: TaskError | None = None
        self._now = 0.0
        self.task = Task("", plan_only=True, first_id="", phase=Phase.IDLE)

    def hear(self, source: str, now: float, problem: str = "") -> None:
        """A node's heartbeat, or `FRAMES` when the tracker has answered a frame or is grounding."""
        if source in self._heard or source == _RECORDER:
            self._heard[source] = now
        self._problems[source] = problem

    def recognise(self, source: str, process: str) -> None:
        """A node's new process does not know how far the task has come."""
        before, self.processes[source] = self.processes.get(source, process), process
        if before != process and source in self._heard and source != _RECORDER:
            text = f"Stopped: {source} was restarted, or runs twice."
            self.fail(self.task.id, TaskError(FailureCode.NODE_LOST, text))

    def obstacle(self, now: float) -> str:
        """What keeps the graph from working, or "" if nothing does."""
        silence = self._settings.silence_timeout
        silent = [source for source, heard in self._heard.items() if now - heard > silence]
        if FRAMES in silent and now - self._heard[FRAMES] <= silence + self._settings.frame_grace:
            silent.remove(FRAMES)
        # No motion starts unrecorded, but the recorder's troubles stop none that has begun.
        spared = _RECORDER if self.task.phase is Phase.EXECUTING else ""
        silent = [source for source in silent if source != spared]
        problems = [
            f"{source}: {text}"
            for source, text in self._problems.items()
            if text and source != spared
        ]
        if problems:
            return "; ".join(problems)
        return f"{_SILENT}: {', '.join(silent)}" if silent else ""

    def start(self, instruction: str, now: float, *, plan_only: bool = False) -> Task:
        if self.task.phase is not Phase.IDLE:
            raise TaskError(FailureCode.BUSY, f'"{self.task.instruction}" is still running.')
        if not instruction.strip():
            raise TaskError(FailureCode.BAD_INSTRUCTION, "The instruction is empty.")
        if obstacle := self.obstacle(now):
            advice = " Restart what is silent." * obstacle.startswith(_SILENT)
            raise TaskError(FailureCode.NOT_READY, f"Not ready: {obstacle}.{advice}")
        if self._arm_stop:
            text = f"The arm is stopped until `leap reset`. {self._arm_stop.text}"
            raise TaskError(FailureCode.NOT_READY, text)
        self._now, self.task = now, Task(instruction, plan_only, request=instruction)
        self._enter(Phase.PLANNING)
        return self.task

    def take_blueprint(self, task_id: str, steps: list[str]) -> None:
        if self._is(task_id, Phase.PLANNING):
            self.task.blueprint = steps
            self._adopt()

    def take_plan(self, task_id: str, plan: list[Primitive]) -> None:
        if self._is(task_id, Phase.PLANNING):
            self.task.proposal = plan
            self._adopt()

    def plan_passed(self, task_id: str, source: str) -> None:
        if not self._is(task_id, Phase.GROUNDING):
            return
        task = self.task
        task.passed_by.add(source)
        if task.passed_by >= CHECKERS | (self._heard.keys() & {_RECORDER}):
            self._heard[FRAMES] = self._now
            waits = self._settings.require_acceptance and task.accepted != task.course.plan
            go = Phase.AWAITING_ACCEPTANCE if waits else Phase.EXECUTING
            self._enter(Phase.STOPPING if task.plan_only else go)

    def accept(self) -> None:
        if self.task.phase is not Phase.AWAITING_ACCEPTANCE:
            raise TaskError(FailureCode.NOT_READY, "No plan is waiting to be accepted.")
        self.task.accepted = self.task.course.plan
        self._enter(Phase.EXECUTING)

    def primitive_done(self, task_id: str, index: int) -> None:
        if self._is(task_id, Phase.EXECUTING):
            course, left = self.task.course, len(self.task.plan) - index - 1
            course.done = len(course.plan) - left
            if not left:
                self._enter(Phase.STOPPING)

    def take_failure(self, task_id: str, error: TaskError, undone: Primitive | None = None) -> None:
        """A node's report. It leads to another attempt where that is safe and may help."""
        task, settings = self.task, self._settings
        may_retry = settings.closed_loop and len(task.retries) < settings.max_retries
        if not (may_retry and error.code in _SETBACKS and self._is(task_id, Phase.EXECUTING)):
            if task.retries and error.code not in _SETBACKS:
                error = TaskError(error.code, f"{task.retries[-1].text} {error.text}")
            elif task.retries:
                text = f"{error.text} I give up after {len(task.retries) + 1} attempts."
                error = TaskError(error.code, text)
            self.fail(task_id, error)
            return
        task.retries.append(error)
        task.course.interrupt(undone)
        task.repeated, task.setback_at = task.setback_at == task.course.done, task.course.done
        task.request, task.blueprint, task.proposal = "", None, None
        task.plan, task.passed_by = [], set()
        self._enter(Phase.RECOVERING)

    def take_view(self, held: str, *, holding: bool) -> None:
        """A picture shows the arm at rest, with this tracked thing in its gripper or none."""
        task = self.task
        if task.phase is not Phase.RECOVERING:
            return
        task.held, task.holding = held if holding else "", holding
        # A first miss or drop needs no new plan. With a full hand, something else went wrong.
        if task.repeated or task.held or task.retries[-1].code is FailureCode.SCENE_CHANGED:
            task.request = task.course.remaining_instruction
        if task.request:
            self._enter(Phase.PLANNING)
        else:
            self._go_on(None)

    def fail(self, task_id: str, error: TaskError) -> None:
        if task_id == self.task.id and self.task.phase not in (Phase.IDLE, Phase.STOPPING):
            self.task.failure = error
            self._enter(Phase.STOPPING)

    def take_arm(self, following: str, stop: TaskError | None, *, moving: bool) -> None:
        """A task is over only once the arm has let go of it and stands still."""
        self._arm_stop = stop
        if stop:
            self.fail(self.task.id, stop)
        if self.task.phase is Phase.STOPPING and not following and not moving:
            self._enter(Phase.IDLE)

    def tick(self, now: float) -> None:
        self._now, task = now, self.task
        if obstacle := self.obstacle(now):
            self.fail(task.id, TaskError(FailureCode.NODE_LOST, f"Stopped: {obstacle}."))
        if now < task.deadline:
            return
        if task.phase is Phase.STOPPING:
            text = "The arm has not confirmed that it stands still."
            task.failure = task.failure or TaskError(FailureCode.HARDWARE_FAULT, text)
            self._enter(Phase.IDLE)
        else:
            code, text = _LATE[task.phase]
            self.fail(task.id, TaskError(code, f"{text} within {self._patience(task.phase):g} s."))

    def _adopt(self) -> None:
        """The two planners' answers come in either order."""
        if self.task.blueprint is not None and self.task.proposal is not None:
            self._go_on(split_steps(self.task.blueprint, self.task.proposal))

    def _go_on(self, planned: list[Step] | None) -> None:
        task = self.task
        try:
            task.plan = task.course.go_on(planned, task.held, holding=task.holding)
        except TaskError as error:
            self.take_failure(task.id, error)
        else:
            self._enter(Phase.GROUNDING)

    def _is(self, task_id: str, *phases: Phase) -> bool:
        return task_id == self.task.id and self.task.phase in phases

    def _enter(self, phase: Phase) -> None:
        self.task.phase, self.task.deadline = phase, self._now + self._patience(phase)

    def _patience(self, phase: Phase) -> float:
        return {
            Phase.IDLE: math.inf,
            Phase.AWAITING_ACCEPTANCE: self._settings.acceptance_timeout,
            Phase.EXECUTING: self._settings.execution_timeout,
            Phase.STOPPING: _BRAKING_TIME,
            Phase.RECOVERING: 2 * _BRAKING_TIME,
        }.get(phase, self._settings.planning_timeout)


_LATE = {
    Phase.PLANNING: (FailureCode.PLANNING_FAILED, "No plan came"),
    Phase.GROUNDING: (FailureCode.OBJECT_NOT_FOUND, "The objects were not found"),
    Phase.AWAITING_ACCEPTANCE: (FailureCode.NOT_ACCEPTED, "Nobody accepted the plan"),
    Phase.EXECUTING: (FailureCode.PRIMITIVE_TIMEOUT, "The task did not end"),
    Phase.RECOVERING: (FailureCode.HARDWARE_FAULT, "The arm did not come to rest"),
}
