"""The stretches of a run in which one primitive ran, with what the loop sensed in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from leap_core.primitives import Primitive
from leap_core.ros import convert, topics
from leap_core.values import ArmState, Track
from leap_tools.bags.run import Attempt, Moment, Run


@dataclass(frozen=True, eq=False)
class Sensed:
    moment: Moment
    masks: Any
    arm: ArmState
    thing: Track
    target: Track | None


@dataclass(frozen=True, eq=False)
class Span:
    """From the first frame that its rule saw to the one at which it ended or failed."""

    run: Run
    plan: Sequence[Primitive]
    index: int
    moments: Sequence[Moment]
    ended: bool

    @property
    def primitive(self) -> Primitive:
        return self.plan[self.index]

    def sensed(self, step: int = 1) -> Iterator[Sensed]:
        """Decoded anew each time, so that a long run fits in memory."""
        for moment in self.moments[::step]:
            masks = self.run.answer(moment, topics.MASKS)
            if masks and masks.arm.task_id == masks.task_id:
                tracks, primitive = convert.from_tracks(masks), self.primitive
                if primitive.object in tracks:
                    things = tracks[primitive.object], tracks.get(primitive.target)
                    yield Sensed(moment, masks, convert.from_arm_state(masks.arm), *things)


def spans(run: Run, attempt: Attempt) -> list[Span]:
    plan, ends, found = attempt.plan, attempt.switches, []
    moments = [moment for moment in attempt.moments if _judged(run, moment)]
    for index in range(min(len(plan), len(ends) + 1)):
        ended = index < len(ends)
        own = [
            moment
            for moment in moments
            if (not index or moment.stamp > ends[index - 1])
            and (not ended or moment.stamp <= ends[index])
        ]
        if own:
            found.append(Span(run, plan, index, own, ended))
    return found


def _judged(run: Run, moment: Moment) -> bool:
    if run.says_decisions:
        return "switch" in moment.decisions
    return bool(getattr(run.answer(moment, topics.ACTIVE_PRIMITIVE), "task_id", ""))
