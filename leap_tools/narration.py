"""Tells the user what a task is doing, on standard error."""

from typing import Any

from leap_core.commands import console
from leap_core.ros import convert
from leap_ros.msg import TaskState


def narrate(feedback: Any) -> None:
    plan = [convert.from_primitive(primitive) for primitive in feedback.primitives]
    if feedback.state.phase == TaskState.RECOVERING:
        console.print(f"Retry {len(feedback.retries)}: {feedback.retries[-1].text}", style="yellow")
    elif feedback.state.phase == TaskState.PLANNING and feedback.retries:
        console.print("Planning the remaining steps from a new picture")
    elif feedback.state.phase == TaskState.PLANNING:
        console.print(f'Planning "{feedback.state.instruction}"')
    elif feedback.state.phase == TaskState.GROUNDING:
        console.print(f"Blueprint: {'; '.join(feedback.blueprint)}")
        ahead = ", ".join(map(str, plan[feedback.primitives_done :]))
        console.print(f"Primitives: {ahead}\nFinding the objects")
    elif feedback.state.phase == TaskState.AWAITING_ACCEPTANCE:
        console.print("Check the plan and its masks. `leap accept` moves the arm; Ctrl-C cancels.")
    elif feedback.state.phase == TaskState.EXECUTING:
        done = feedback.primitives_done
        console.print(f"[{done + 1}/{len(plan)}] {plan[done]}")
