"""Why a task ends early, and why a command refuses its input."""

from enum import IntEnum

from leap_core.primitives import Primitive


class FailureCode(IntEnum):
    """Mirrors the constants of ``msg/Failure.msg``."""

    NONE = 0
    BAD_INSTRUCTION = 1
    BUSY = 2
    NOT_READY = 3
    PLANNING_FAILED = 4
    OBJECT_NOT_FOUND = 5
    OBJECT_LOST = 6
    PRIMITIVE_TIMEOUT = 7
    RULE_FAILED = 8
    POLICY_FAILED = 9
    GUARD_STOP = 10
    HARDWARE_FAULT = 11
    NODE_LOST = 12
    CANCELLED = 13
    STOPPED = 14
    NOT_ACCEPTED = 15
    INTERNAL = 16
    OUTCOME_FAILED = 17
    SCENE_CHANGED = 18
    STALLED = 19
    IRREVERSIBLE = 20


class TaskError(Exception):
    """Ends the current task with a code for programs and a sentence for people."""

    def __init__(self, code: FailureCode, text: str) -> None:
        super().__init__(code, text)
        self.code = code
        self.text = text

    def __str__(self) -> str:
        return self.text


class Undone(TaskError):
    """The plan has run to its end, but what an earlier primitive achieved is gone."""

    def __init__(self, primitive: Primitive, text: str) -> None:
        super().__init__(FailureCode.SCENE_CHANGED, text)
        self.primitive = primitive


class InputError(ValueError):
    """A file, option or parameter that the user must correct. Commands exit with status 2."""
