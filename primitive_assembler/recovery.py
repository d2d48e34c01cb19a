"""A task's steps, and what becomes of them after a setback. Nothing here knows of time or nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import CARRIES, LEAVES_THE_HAND_FULL, NEEDS_A_FULL_HAND, Kind, Primitive


@dataclass(frozen=True)
class Step:
    """Primitives from an empty hand to an empty hand, or to the end of the task."""

    text: str  # the blueprint's; empty if no step of it names these
    primitives: tuple[Primitive, ...]
    makes_way: bool = False  # the supervisor's own, which only empties the hand

    @property
    def thing(self) -> str:
        return self.primitives[0].object


def split_steps(blueprint: Sequence[str], plan: Sequence[Primitive]) -> list[Step]:
    ends = [
        index
        for index, (before, after) in enumerate(pairwise(plan), 1)
        if before.kind not in LEAVES_THE_HAND_FULL and after.kind not in NEEDS_A_FULL_HAND
    ]
    runs = [tuple(plan[a:b]) for a, b in pairwise([0, *ends, len(plan)]) if a < b]
    texts = list(blueprint)
    if len(texts) == len(runs):
        return [Step(text, run) for text, run in zip(texts, runs, strict=True)]
    # "Pick up the cup" and "put the cup on the plate" have become one run.
    steps = []
    for run in runs:
        words = set(f"{run[0].object} {run[0].target}".split())
        count = next((i + 1 for i, text in enumerate(texts) if words <= set(text.split())), 0)
        steps.append(Step(", then ".join(texts[:count]), run))
        del texts[:count]
    return steps


class Course:
    """The whole task: what is finished, then what is planned. `done` counts its primitives."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.done = 0
        self.remaining: list[Step] = []  # after `interrupt`
        self._begun = 0  # primitives of the first remaining step that had ended

    @property
    def plan(self) -> list[Primitive]:
        return [primitive for step in self.steps for primitive in step.primitives]

    @property
    def remaining_instruction(self) -> str:
        """Empty if the planner cannot be asked: it would not know what a step has done so far."""
        texts = [step.text for step in self.remaining]
        return ", then ".join(texts) if all(texts) and not self._poured else ""

    @property
    def _poured(self) -> int:
        """The number of primitives up to a tilt that has ended, which must not be repeated."""
        ended = self.remaining[0].primitives[: self._begun] if self.remaining else ()
        return max((i + 1 for i, p in enumerate(ended) if p.kind is Kind.TILT), default=0)

    def interrupt(self, undone: Primitive | None = None) -> None:
        """Sort the steps into the finished and the `remaining`, which `undone`'s step joins."""
        finished, left = 0, len(self.plan) if undone else self.done
        for step in self.steps:
            if left < len(step.primitives) or step.primitives[-1].kind in LEAVES_THE_HAND_FULL:
                break
            finished, left = finished + 1, left - len(step.primitives)
        kept, remaining = self.steps[:finished], self.steps[finished:]
        self._begun = left if remaining and not remaining[0].makes_way and not undone else 0
        if again := [i for i, step in enumerate(kept) if undone in step.primitives]:
            remaining.insert(0, kept.pop(again[-1]))
            self._begun = len(remaining[0].primitives)
        self.remaining = [step for step in remaining if not step.makes_way]
        self.steps = kept + self.remaining
        self.done = sum(len(step.primitives) for step in kept)

    def go_on(self, planned: Sequence[Step] | None, held: str, *, holding: bool) -> list[Primitive]:
        """The next attempt's primitives, from a new plan or else from the remaining steps.

        `held` is the tracked thing in the gripper, and `holding` the gripper's own word.
        """
        finished = self.steps[: len(self.steps) - len(self.remaining)]
        # The planner would clear from a plate what a finished step has put there, or what the
        # hand holds over it.
        over = [step for step in self.remaining[:1] if step.thing == held]
        filled = {f"thing on the {step.primitives[-1].target}" for step in finished + over}
        steps = [step for step in planned or self.remaining if step.thing not in filled]
        steps = steps or list(self.remaining)
        if not steps:
            raise TaskError(FailureCode.PLANNING_FAILED, "The plan is empty.")
        first = steps[0]
        if planned is None and self._poured:
            rest = first.primitives[self._poured :]
            again = replace(first.primitives[0], target=rest[0].target if rest else "")
            first = steps[0] = Step("", (again, *rest))
        grasps = first.primitives[0].kind is Kind.GRASP
        # A knob or a handle is held too, and must not be carried off.
        portable = any(p.object == held and p.kind in CARRIES for p in self.plan)
        if held == first.thing and not grasps:
            # Starting over with the fingers shut on a handle would only wrench at it.
            raise TaskError(FailureCode.IRREVERSIBLE, f"The hand is stuck at the {held}.")
        if held == first.thing:
            self.done += len(first.primitives) > 1
        elif portable:
            spot = f"next to the {held}"
            down = tuple(Primitive(kind, held, spot) for kind in (Kind.MOVE, Kind.PLACE))
            steps.insert(0, Step(f"put the {held} down", down, makes_way=True))
        elif held or (holding and grasps):
            text = f"The gripper holds something other than the {first.thing}; take that out."
            raise TaskError(FailureCode.IRREVERSIBLE, text)
        self.steps, self.remaining, self._begun = finished + steps, [], 0
        return self.plan[self.done :]
