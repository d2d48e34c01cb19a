"""The lanes of the report's timeline, as plain data. Times are seconds from the run's start."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from leap_core.ros import convert, topics
from leap_tools.bags.run import Run
from leap_tools.report.rule_traces import recorded_rules, shipped_rules, trace_rule
from leap_tools.report.spans import Span, spans
from primitive_assembler.rules import Rules

_MOST_POINTS = 3000  # of a line; a longer one keeps the extremes of each stretch
_MOST_CHUNKS = 1500
_HEIGHT = "Height of the tool, with the chunks behind it, m"
_LATENCIES = {
    "tracker": ("tracking", topics.MASKS),
    "rules": ("switch", topics.ACTIVE_PRIMITIVE),
    "policy": ("chunk", topics.CHUNKS),
}
Line = list[tuple[float, float]]


def timeline(run: Run) -> dict[str, Any]:
    stretches = [span for attempt in run.attempts for span in spans(run, attempt)]
    rules = recorded_rules(run) or shipped_rules()
    lines, events = _senses(run)
    lines["Latency, ms"] = {name: _latency(run, *source) for name, source in _LATENCIES.items()}
    lines |= {} if run.attempts else _joints(run)
    events += run.complaints
    for attempt in run.attempts:
        if attempt.setback and attempt.moments:
            judged = [span.moments[-1] for span in spans(run, attempt)] or attempt.moments
            events.append((judged[-1].stamp, attempt.setback.text))
    lanes = [
        {"title": title, "lines": drawn, "chunks": _chunks(run) if title == _HEIGHT else []}
        for title, named in lines.items()
        if (drawn := {k: thin for k, line in named.items() if (thin := _thin(line, run.start))})
    ]
    return {
        "primitives": [_primitive(run, span, rules) for span in stretches],
        "lanes": lanes,
        "events": [{"time": round(t - run.start, 3), "text": text} for t, text in sorted(events)],
    }


def _primitive(run: Run, span: Span, rules: Rules) -> dict[str, Any]:
    trace = trace_rule(span, rules)
    most = max(50, _MOST_POINTS * len(span.moments) // len(run.moments))
    return {
        "name": str(span.primitive),
        "start": round(span.moments[0].stamp - run.start, 3),
        "end": round(span.moments[-1].stamp - run.start, 3),
        "ended": span.ended,
        "unmet": trace.unmet,
        "comparisons": [
            {
                "title": f"{each.code}  (line {each.line})",
                "lines": {
                    name: _thin(zip(trace.stamps, values, strict=True), run.start, most)
                    for name, values in (("value", each.values), ("threshold", each.thresholds))
                },
                "holds": _stretches(trace.stamps, each.holds, run.start),
            }
            for each in trace.comparisons
        ],
    }


def _senses(run: Run) -> tuple[dict[str, dict[str, Line]], list[tuple[float, str]]]:
    height, force, opening, events, stop = [], [], [], [], ""
    confidence: dict[str, Line] = {}
    for attempt in run.attempts:
        for moment in attempt.moments:
            for mask in getattr(run.answer(moment, topics.MASKS), "masks", ()):
                confidence.setdefault(mask.name, []).append((moment.stamp, mask.confidence))
    last = run.moments[-1].stamp if run.moments else math.inf
    for _, arm in run.bag.messages(topics.ARM_STATE):
        stamp = convert.seconds(arm.header.stamp)
        if run.moments and not run.start <= stamp <= last + 1:
            continue
        run.start = run.start or stamp
        height.append((stamp, arm.tool.position.z))
        force.append((stamp, math.hypot(arm.force.x, arm.force.y, arm.force.z)))
        opening.append((stamp, 1e3 * arm.gripper_opening))
        if arm.stop.text not in ("", stop):
            events.append((stamp, arm.stop.text))
        stop = arm.stop.text
    return {
        _HEIGHT: {"tool": height},
        "Gripper opening, mm": {"opening": opening},
        "Force, N": {"force": force},
        "Confidence of the masks": confidence,
    }, events


def _chunks(run: Run) -> list[Line]:
    """Each one's planned heights. They are drawn at the pace of trajectory time."""
    moments = [moment for moment in run.moments if topics.CHUNKS in moment.answers]
    found = []
    for moment in moments[:: math.ceil(len(moments) / _MOST_CHUNKS) or 1]:
        chunk, masks = run.answer(moment, topics.CHUNKS), run.answer(moment, topics.MASKS)
        if chunk and masks and chunk.poses:
            first = moment.stamp + chunk.start - masks.arm.trajectory_time
            way = [(first + i * chunk.period, p.position.z) for i, p in enumerate(chunk.poses)]
            found.append(_thin(way, run.start))
    return found


def _latency(run: Run, subject: str, answer: topics.Topic) -> Line:
    """From a decision's announcement to its answer, as the recorder heard them."""
    return [
        (each.stamp, 1e3 * max(0.0, each.answers[answer][0] - each.decisions[subject].recorded_at))
        for each in run.moments
        if subject in each.decisions and answer in each.answers
    ]


def _joints(run: Run) -> dict[str, dict[str, Line]]:
    """What another stack's bag may have that is worth a look."""
    bag = run.bag
    lanes: dict[str, dict[str, Line]] = {}
    names = [name for name, each in bag.channels.items() if each.type.endswith("/JointState")]
    for name, nanoseconds, data in bag.stored(*names):
        try:
            state = deserialize_message(data, JointState)
        except RuntimeError:
            continue
        run.start = run.start or nanoseconds / 1e9
        lines = lanes.setdefault(f"{name}: positions", {})
        for joint, position in zip(state.name, state.position, strict=False):
            lines.setdefault(joint, []).append((nanoseconds / 1e9, position))
    return lanes


def _thin(line: Iterable[tuple[float, float]], start: float, most: int = _MOST_POINTS) -> Line:
    points = np.array(list(line), float).reshape(-1, 2) - (start, 0)
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) > most:
        parts = np.array_split(np.arange(len(points)), most // 2)
        ends = {part[f(points[part, 1])] for part in parts for f in (np.argmin, np.argmax)}
        points = points[sorted(ends)]
    return [(time, value) for time, value in points.round(4).tolist()]


def _stretches(stamps: Sequence[float], flags: Sequence[bool], start: float) -> list[list[float]]:
    edges = np.flatnonzero(np.diff([False, *flags, False])).reshape(-1, 2).clip(0, len(stamps) - 1)
    return [[round(stamps[edge] - start, 3) for edge in pair] for pair in edges]
