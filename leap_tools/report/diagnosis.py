"""Names the stage that most likely made a task fail, from its bag alone."""

from dataclasses import dataclass
from typing import Literal

from leap_core.failures import FailureCode, TaskError
from leap_tools.bags.run import Attempt, Run
from leap_tools.report import evidence
from leap_tools.report.spans import spans

Stage = Literal["plan", "grounding", "tracking", "switch", "policy", "guard", "hardware"]

_NODES: dict[str, Stage] = {
    "blueprint_planner": "plan",
    "primitive_planner": "plan",
    "visual_planner": "plan",
    "mask_tracker": "tracking",
    "switch_monitor": "switch",
    "vla_executor": "policy",
}
_PLAIN: dict[FailureCode, Stage] = {
    FailureCode.BAD_INSTRUCTION: "plan",
    FailureCode.PLANNING_FAILED: "plan",
    FailureCode.OBJECT_NOT_FOUND: "grounding",
    FailureCode.RULE_FAILED: "switch",
    FailureCode.HARDWARE_FAULT: "hardware",
}
_BY_A_PERSON = (FailureCode.CANCELLED, FailureCode.STOPPED, FailureCode.NOT_ACCEPTED)
_NONSENSE = ("a chunk", "a waypoint", "the first waypoint")  # the guard's words for a bad chunk


@dataclass(frozen=True)
class Diagnosis:
    stage: Stage | None  # None after a success, a person's stop, or where the bag cannot tell
    reason: str

    def __str__(self) -> str:
        return f"Likely cause: {self.stage}. {self.reason}"


def diagnose(run: Run, achieved: bool | None = None) -> Diagnosis:
    """`achieved` is the verdict from outside the loop, if there is one."""
    failure = run.failure or (None if run.ended or not run.attempts else run.attempts[-1].setback)
    if not run.attempts:
        return Diagnosis(None, "The bag holds no task.")
    if failure is None and not run.ended:
        return Diagnosis(None, "The bag ends before the task does, and shows no failure till then.")
    if failure is None:
        return Diagnosis(None, "") if achieved is not False else _unnoticed(run)
    if failure.code in _BY_A_PERSON:
        return Diagnosis(None, failure.text)
    if failure.code in (FailureCode.NODE_LOST, FailureCode.INTERNAL):
        return Diagnosis(_lost_node(run, failure), failure.text)
    # What goes wrong in a later attempt mostly follows from the first setback.
    attempt = run.attempts[0]
    if failure.code in (FailureCode.HARDWARE_FAULT, FailureCode.RULE_FAILED) or not attempt.setback:
        attempt = run.attempts[-1]
    else:
        failure = attempt.setback
    if stage := _PLAIN.get(failure.code):
        return Diagnosis(stage, failure.text)
    if failure.code is FailureCode.NOT_READY and not spans(run, attempt):
        return Diagnosis(None, failure.text)
    if found := _signs(run, attempt):
        return Diagnosis(found.stage, f"{found.reason} {failure.text}")
    return _by_elimination(failure, achieved)


def _signs(run: Run, attempt: Attempt) -> Diagnosis | None:
    """Upstream first: a wrong plan or mask makes everything after it look wrong too."""
    stretches, masks = spans(run, attempt), evidence.MaskCheck(run)
    if reason := evidence.out_of_order(attempt, stretches):
        return Diagnosis("plan", reason)
    if reason := masks.first(stretches):
        return Diagnosis("grounding", reason)
    if reason := evidence.device_fault(stretches):
        return Diagnosis("hardware", reason)
    if reason := evidence.wrong_switch(run, stretches):
        return Diagnosis("switch", reason)
    if reason := masks.later(stretches):
        return Diagnosis("tracking", reason)
    return None


def _by_elimination(failure: TaskError, achieved: bool | None) -> Diagnosis:
    code, text = failure.code, failure.text
    if code is FailureCode.GUARD_STOP:
        if "from its command" in text:
            return Diagnosis("hardware", f"The arm did not follow. {text}")
        bad_chunk = text.partition(": ")[2].startswith(_NONSENSE)
        return Diagnosis("policy" if bad_chunk else "guard", text)
    if code is FailureCode.POLICY_FAILED:
        return Diagnosis("hardware" if "did not follow" in text else "policy", text)
    if code is FailureCode.SCENE_CHANGED:
        return Diagnosis("tracking", text)
    if achieved and code is FailureCode.OUTCOME_FAILED:
        return Diagnosis("switch", f"The task was done, but an outcome check denied it: {text}")
    return Diagnosis("policy", f"The masks, the rules and the devices look sound. {text}")


def _unnoticed(run: Run) -> Diagnosis:
    """The loop reported success, and was wrong."""
    done = [primitive for attempt in run.attempts for primitive in attempt.plan]
    if reason := evidence.unfaithful(run.state.instruction, done):
        return Diagnosis("plan", reason)
    if found := _signs(run, run.attempts[-1]):
        return found
    if not run.state.closed_loop:
        return Diagnosis("policy", "No outcome was checked, and nothing else looks wrong.")
    text = "Every check passed on the masked things, so a mask may be on the wrong one."
    return Diagnosis("grounding", text)


def _lost_node(run: Run, failure: TaskError) -> Stage | None:
    if "supervisor" in failure.text:
        return None
    stage: Stage = next(
        (stage for node, stage in _NODES.items() if node in failure.text), "hardware"
    )
    return "grounding" if stage == "tracking" and not spans(run, run.attempts[0]) else stage
