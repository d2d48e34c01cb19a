"""A task in a simulated cell, which the physics judges."""

from collections.abc import Callable
from typing import Any

from leap_core.failures import InputError
from leap_core.ros import topics
from leap_ros.action import ExecuteTask
from leap_tools.client import Client
from robot_cell.sim.tasks import FIRST_TRAINING_SEED


def check_seed(seed: int) -> None:
    if not 0 <= seed < FIRST_TRAINING_SEED:
        raise InputError(
            f"seeds run from 0 to {FIRST_TRAINING_SEED - 1}; the rest are for training"
        )


def judged_run(
    client: Client,
    instruction: str,
    on_feedback: Callable[[ExecuteTask.Feedback], None] = lambda _: None,
) -> dict[str, Any]:
    summary = client.execute(instruction, on_feedback).summary()
    return judged(summary, *client.trigger(topics.JUDGE))


def judged(summary: dict[str, Any], achieved: bool, verdict: str) -> dict[str, Any]:
    """A success needs both the loop's word and the physics'."""
    return summary | {
        "success": summary["success"] and achieved,
        "believed": summary["success"],
        "achieved": achieved,
        "reason": summary["reason"] or (None if achieved else f"The loop finished, but {verdict}."),
    }
