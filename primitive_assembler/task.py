"""What the supervisor knows of a task, and what it may be told to do about one."""

import math
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

from pydantic import Field

from leap_core.attempts import attempt_id
from leap_core.failures import TaskError
from leap_core.files import Strict
from leap_core.primitives import Primitive
from primitive_assembler.recovery import Course


class Phase(IntEnum):
    """Mirrors the constants of ``msg/TaskState.msg``."""

    IDLE = 0
    PLANNING = 1
    GROUNDING = 2
    AWAITING_ACCEPTANCE = 3
    EXECUTING = 4
    STOPPING = 5
    RECOVERING = 6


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
        default=900.0, gt=0, le=36000, description="For one attempt's motion, s"
    )
    silence_timeout: float = Field(
        default=3.0, gt=0, le=600, description="Until a node counts as lost, s"
    )
    frame_grace: float = Field(
        default=0.0,
        ge=0,
        le=600,
        description="Added for frames, where the cell waits, s",
    )
    closed_loop: bool = Field(
        default=True, description="Check each primitive's outcome, retry and replan"
    )
    routing: bool = Field(
        default=False, description="Have the visual planner lead carries around tall things"
    )
    max_retries: int = Field(default=4, ge=0, le=20, description="In one task")


def _new_id() -> str:
    return f"{datetime.now().astimezone():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}"


@dataclass
class Task:
    instruction: str
    plan_only: bool
    first_id: str = field(default_factory=_new_id)
    phase: Phase = Phase.PLANNING
    deadline: float = math.inf
    course: Course = field(default_factory=Course)
    accepted: list[Primitive] | None = None  # the course's plan when the operator last saw it
    retries: list[TaskError] = field(default_factory=list)
    failure: TaskError | None = None
    # Of the present attempt:
    request: str = ""  # for the blueprint planner; empty if the plan needs none
    blueprint: list[str] | None = None
    proposal: list[Primitive] | None = None
    plan: list[Primitive] = field(default_factory=list)
    passed_by: set[str] = field(default_factory=set)
    held: str = ""
    holding: bool = False
    setback_at: int = -1  # how much of the course was finished at the last setback
    repeated: bool = False  # the one before came in the same step

    @property
    def id(self) -> str:
        """The present attempt's."""
        return attempt_id(self.first_id, len(self.retries))

    @property
    def steps(self) -> list[str]:
        if self.retries and self.course.steps:
            return [step.text for step in self.course.steps if step.text]
        return self.blueprint or []
