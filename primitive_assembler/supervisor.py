"""The one owner of a task's state. Times are seconds on a monotonic wall clock."""

import math
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

from pydantic import Field

from leap_core.failures import FailureCode, TaskError
from leap_core.files import Strict
from leap_core.primitives import Primitive

LOOP_NODES = (
    "blueprint_planner",
    "primitive_planner",
    "mask_tracker",
    "switch_monitor",
    "vla_executor",
    "arm",
)
# Each of these must pass a plan before the arm may move.
_CHECKERS = frozenset({"mask_tracker", "switch_monitor", "vla_executor"})
FRAMES = "camera frames"
_BRAKING_TIME = 5.0  # s


class Phase(IntEnum):
    """Mirrors the constants of ``msg/TaskState.msg``."""

    IDLE = 0
    PLANNING = 1
    GROUNDING = 2
    AWAITING_ACCEPTANCE = 3
    EXECUTING = 4
    STOPPING = 5


class SupervisorSettings(Strict):
    require_acceptance: bool = Field(
        default=True, description="Wait for `leap accept` before moving"
    )
    planning_timeout: float = Field(
        default=90.0, gt=0, le=3600, description="For planning or grounding, s"
    )
    acceptance_timeout: float = Field(
        default=300.0, gt=0, le=3600, description="For the operator, s"
    )
    execution_timeout: float = Field(
        default=900.0, gt=0, le=36000, description="For the whole motion, s"
    )
    silence_timeout: float = Field(
        default=3.0, gt=0, le=600, description="Until a node counts as lost, s"
    )


@dataclass
class Task:
    instruction: str
    plan_only: bool
    id: str = field(
        default_factory=lambda: (
            f"{datetime.now().astimezone():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}"
        )
    )
    phase: Phase = Phase.PLANNING
    deadline: float = math.inf
    blueprint: list[str] = field(default_factory=list)
    plan: list[Primitive] = field(default_factory=list)
    passed_by: set[str] = field(default_factory=set)
    primitives_done: int = 0
    failure: TaskError | None = None


class Supervisor:
    """Every method that is about a task takes its id, and ignores news of any other."""

    def __init__(self, settings: SupervisorSettings) -> None:
        self._settings = settings
        self._heard: dict[str, float] = dict.fromkeys((*LOOP_NODES, FRAMES), -math.inf)
        self._problems: dict[str, str] = {}
        self._arm_stop: TaskError | None = None
        self._now = 0.0
        self.task = Task("", plan_only=True, id="", phase=Phase.IDLE)

    def hear(self, source: str, now: float, problem: str = "") -> None:
        """A node's heartbeat, or `FRAMES` when the tracker has answered a frame."""
        if source in self._heard:
            self._heard[source] = now
        self._problems[source] = problem

    def obstacle(self, now: float) -> str:
        """What keeps the graph from working, or "" if nothing does."""
        silence = self._settings.silence_timeout
        silent = [source for source, heard in self._heard.items() if now - heard > silence]
        if self.task.phase is Phase.GROUNDING and FRAMES in silent:
            silent.remove(FRAMES)  # the tracker is busy
        problems = [f"{source}: {text}" for source, text in self._problems.items() if text]
        if problems:
            return "; ".join(problems)
        return f"nothing is heard from: {', '.join(silent)}" if silent else ""

    def start(self, instruction: str, now: float, *, plan_only: bool = False) -> Task:
        if self.task.phase is not Phase.IDLE:
            raise TaskError(FailureCode.BUSY, f'"{self.task.instruction}" is still running.')
        if not instruction.strip():
            raise TaskError(FailureCode.BAD_INSTRUCTION, "The instruction is empty.")
        if obstacle := self.obstacle(now):
            raise TaskError(FailureCode.NOT_READY, f"Not ready: {obstacle}.")
        if self._arm_stop:
            text = f"The arm is stopped until `leap reset`. {self._arm_stop.text}"
            raise TaskError(FailureCode.NOT_READY, text)
        self._now, self.task = now, Task(instruction, plan_only)
        self._enter(Phase.PLANNING)
        return self.task

    def take_blueprint(self, task_id: str, steps: list[str]) -> None:
        if task_id == self.task.id:
            self.task.blueprint = steps

    def take_plan(self, task_id: str, plan: list[Primitive]) -> None:
        if self._is(task_id, Phase.PLANNING):
            self.task.plan = plan
            self._enter(Phase.GROUNDING)

    def plan_passed(self, task_id: str, source: str) -> None:
        if not self._is(task_id, Phase.PLANNING, Phase.GROUNDING):
            return
        self.task.passed_by.add(source)
        if self.task.passed_by >= _CHECKERS:
            self._heard[FRAMES] = self._now
            waits = self._settings.require_acceptance
            go = Phase.AWAITING_ACCEPTANCE if waits else Phase.EXECUTING
            self._enter(Phase.STOPPING if self.task.plan_only else go)

    def accept(self) -> None:
        if self.task.phase is not Phase.AWAITING_ACCEPTANCE:
            raise TaskError(FailureCode.NOT_READY, "No plan is waiting to be accepted.")
        self._enter(Phase.EXECUTING)

    def primitive_done(self, task_id: str, index: int) -> None:
        if self._is(task_id, Phase.EXECUTING):
            self.task.primitives_done = index + 1
            if self.task.primitives_done == len(self.task.plan):
                self._enter(Phase.STOPPING)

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
        }.get(phase, self._settings.planning_timeout)


_LATE = {
    Phase.PLANNING: (FailureCode.PLANNING_FAILED, "No plan came"),
    Phase.GROUNDING: (FailureCode.OBJECT_NOT_FOUND, "The objects were not found"),
    Phase.AWAITING_ACCEPTANCE: (FailureCode.NOT_ACCEPTED, "Nobody accepted the plan"),
    Phase.EXECUTING: (FailureCode.PRIMITIVE_TIMEOUT, "The task did not end"),
}
