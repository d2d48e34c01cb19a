"""Runs a primitive's rule over its recorded frames again, and keeps what it compared."""

import ast
from dataclasses import dataclass, field

from leap_core.failures import TaskError
from leap_core.primitives import needed_whole
from leap_tools.bags.run import Run
from leap_tools.report.spans import Span
from primitive_assembler.rule_syntax import RuleError
from primitive_assembler.rules import Rules, rules_path
from primitive_assembler.window import Switch


@dataclass
class Comparison:
    code: str
    line: int
    values: list[float] = field(default_factory=list)
    thresholds: list[float] = field(default_factory=list)
    holds: list[bool] = field(default_factory=list)


@dataclass
class RuleTrace:
    stamps: list[float] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    fired_at: float | None = None
    unmet: str = ""  # at the last frame


def shipped_rules() -> Rules:
    return Rules(rules_path(""))


def recorded_rules(run: Run) -> Rules | None:
    """None if the bag has none that load."""
    try:
        return Rules(str(run.facts("switch_monitor")["rules"]))
    except (KeyError, RuleError):
        return None


def trace_rule(span: Span, rules: Rules) -> RuleTrace:
    trace, begun = RuleTrace(), False
    try:
        switch = Switch(rules, span.plan, span.index)
        for seen in span.sensed():
            tracks = (track for track in (seen.thing, seen.target) if track)
            needed = needed_whole(span.primitive)
            if not begun and span.index and any(t.stale and t.name in needed for t in tracks):
                continue  # the monitor waited for a new shape
            begun, target = True, seen.target.points if seen.target else None
            if switch.update(seen.arm, seen.thing.points, target) and trace.fired_at is None:
                trace.fired_at = seen.moment.stamp
            compared = switch.run.comparisons()
            if not trace.stamps:
                trace.comparisons = [Comparison(ast.unparse(c), c.lineno) for c, *_ in compared]
            trace.stamps.append(seen.moment.stamp)
            for kept, (_, value, threshold, holds) in zip(trace.comparisons, compared, strict=True):
                kept.values.append(value)
                kept.thresholds.append(threshold)
                kept.holds.append(holds)
        trace.unmet = switch.run.unmet() if trace.fired_at is None and begun else ""
    except TaskError as error:
        trace.unmet = error.text
    return trace
