"""Runs rules on demonstrations, in both forms."""

from collections.abc import Sequence
from typing import NamedTuple

from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Kind
from leap_tools.rules.examples import Example
from primitive_assembler.rules import Rules
from primitive_assembler.window import replay

TOLERANCE = 0.3  # s, from the true end and between the two forms
PASS_SHARE = 0.8  # of a primitive's examples


class Miss(NamedTuple):
    example: Example
    text: str
    broken: bool = False  # the rule failed, rather than being early or late

    def __str__(self) -> str:
        return f"{self.example.name}: {self.text}"


class Verdict(NamedTuple):
    examples: int
    misses: list[Miss]

    @property
    def passed(self) -> bool:
        enough = self.examples - len(self.misses) >= PASS_SHARE * self.examples
        return enough and not any(miss.broken for miss in self.misses)


def judge(rules: Rules, kind: Kind, examples: Sequence[Example]) -> Verdict:
    own = [example for example in examples if example.kind is kind]
    misses = [miss for example in own if (miss := _miss(rules, example))]
    return Verdict(len(own), sorted(misses, key=lambda miss: not miss.broken))


def _miss(rules: Rules, example: Example) -> Miss | None:
    search, index, start = example.search, example.index, example.start
    recording, primitive = search.recording, search.plan[index]
    try:
        frame = search.end_of(index, start, rules)
        offline = recording.time[frame]
        if example.sure and abs(offline - example.end) > TOLERANCE:
            text = f"{primitive} ends at {offline:.2f} s, and should at {example.end:.2f} s."
            return Miss(example, text)
        # The live form needs a live cell's senses, and frames beyond the end.
        if not recording.has_live_senses(search.plan) or frame >= search.frames_from(start)[-1]:
            return None
        live = replay(recording, search.plan, index, start, rules)
    except TaskError as error:
        return Miss(example, error.text, error.code is FailureCode.RULE_FAILED)
    if live is None or abs(recording.time[live] - offline) > TOLERANCE:
        when = "never" if live is None else f"at {recording.time[live]:.2f} s"
        return Miss(example, f"{primitive} ends at {offline:.2f} s offline, but {when} live.")
    return None
