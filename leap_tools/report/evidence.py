"""Signs of each stage's faults in a failed attempt. Each gives a sentence, or ""."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from leap_core import regions
from leap_core.primitives import CARRIES, NEEDS_A_FULL_HAND, RELEASES, Kind, Primitive, named_things
from leap_core.ros import convert, topics
from leap_core.values import LOST_BELOW, STROKE, Frame, Track
from leap_tools.bags.pictures import Stream
from leap_tools.bags.run import Attempt, Run
from leap_tools.report.rule_traces import recorded_rules, shipped_rules, trace_rule
from leap_tools.report.spans import Sensed, Span

_GRIPPER_TIME = 1.2  # s of trajectory time: twice the fingers' whole stroke
_LEFT_BEHIND, _TOUCH = 0.04, 8.0  # m and N
_SEEN_THROUGH, _EMPTY = 0.015, 0.25  # m, and the share of a mask's points for which that is so
_CLEAR = 0.08  # m from the tool to what it has put down
_FLAT = 0.008  # m
_SAME_TIME = 0.45  # s
_OVERDUE = 3.0  # s for which a primitive's result has shown
_NOUN = re.compile(
    r"\bthe ((?:\w+ )*?\w+)(?= (?:on|onto|in|into|to|of|next|beside|near|then|and|from)\b|[,;.]|$)"
)


def out_of_order(attempt: Attempt, spans: Sequence[Span]) -> str:
    first = next((seen for span in spans for seen in span.sensed()), None)
    if first is None or first.arm.holding:
        return ""
    for before, primitive in zip(
        ["", *(p.object for p in attempt.plan)], attempt.plan, strict=False
    ):
        if primitive.kind in NEEDS_A_FULL_HAND and before != primitive.object:
            return f"The plan has {primitive}, and nothing before it takes hold of that."
    return ""


def unfaithful(instruction: str, plan: Iterable[Primitive]) -> str:
    planned = " ".join(named_things(plan)).casefold()
    for phrase in _NOUN.findall(instruction.casefold()):
        if (noun := phrase.split()[-1].removesuffix("s")) not in f"{planned} table":
            return f'The instruction speaks of "{noun}", and no primitive does.'
    return ""


def device_fault(spans: Sequence[Span]) -> str:
    told_at, told, opening, carrying = 0.0, None, 0.0, False
    for span in spans:
        for seen in span.sensed():
            arm = seen.arm
            if arm.gripper_closing != told:
                told_at, told, opening = (
                    arm.trajectory_time,
                    arm.gripper_closing,
                    arm.gripper_opening,
                )
            has_way = opening > 0.9 * STROKE if told else opening < 0.8 * STROKE
            still = abs(arm.gripper_opening - opening) < 0.002
            if has_way and still and arm.trajectory_time - told_at > _GRIPPER_TIME:
                return f"The gripper was told to {'close' if told else 'open'}, and did not move."
            behind = np.linalg.norm((arm.reference - arm.tool)[:3, 3])
            if behind > _LEFT_BEHIND and not arm.moving and np.linalg.norm(arm.force) < _TOUCH:
                return f"The arm stood {100 * behind:.0f} cm from where it was sent."
            if carrying and told and not arm.holding:
                return f"The {seen.thing.name} slipped from the shut fingers on its way."
            carrying = arm.holding and span.primitive.kind in CARRIES
    return ""


def wrong_switch(run: Run, spans: Sequence[Span]) -> str:
    """Other rules than the shipped ones are held against those."""
    rules, shipped = recorded_rules(run), shipped_rules()
    for span in spans if rules and rules.digest != shipped.digest else ():
        assert rules
        ours, theirs = trace_rule(span, rules), trace_rule(span, shipped).fired_at
        fired = ours.fired_at or span.moments[-1].stamp
        if theirs is not None and fired - theirs > _OVERDUE / 2:
            late = f"was over at {theirs - run.start:.1f} s by the shipped rule"
            return f"{span.primitive} {late}, but not by this run's: {ours.unmet or 'it is late'}."
        early = ours.fired_at and (theirs is None or theirs - fired > _SAME_TIME)
        if early and not _has_result([s for s in span.sensed() if s.moment.stamp == fired], span):
            at = f"{fired - run.start:.1f} s"
            return f"This run's rule ended {span.primitive} at {at}, before its result showed."
    if not spans or spans[-1].ended or (unmet := trace_rule(spans[-1], rules or shipped)).fired_at:
        return ""
    span = spans[-1]
    lately = [s for s in span.sensed() if s.moment.stamp > span.moments[-1].stamp - _OVERDUE]
    waited = span.moments[-1].stamp - span.moments[0].stamp > _OVERDUE
    if waited and _has_result(lately, span):
        return f"{span.primitive} had its result, but its rule did not end it: {unmet.unmet}."
    return ""


def _has_result(frames: Sequence[Sensed], span: Span) -> bool:
    kind = span.primitive.kind

    def shows(seen: Sensed) -> bool:
        middle, holding = regions.centre(seen.thing.points), seen.arm.holding
        there = seen.target is not None and regions.depth_inside(seen.target.points, middle) > 0
        if kind in CARRIES:
            return holding and there
        if kind in RELEASES:
            away = float(np.linalg.norm(middle - seen.arm.tool[:3, 3]))
            return there and not holding and away > _CLEAR
        return kind is Kind.GRASP and holding and seen.thing.held

    return bool(frames) and all(map(shows, frames))


class MaskCheck:
    """Holds masks against the recorded depth, which the tracker's own confidence may not have."""

    def __init__(self, run: Run) -> None:
        self._constants, self._depths = run.constants, Stream(run.bag, topics.SCENE_DEPTH)

    def first(self, spans: Sequence[Span]) -> str:
        seen = next((seen for span in spans for seen in span.sensed()), None)
        if seen is None:
            return ""
        tracks, scene = convert.from_tracks(seen.masks), self._scene(seen)
        for primitive in spans[0].plan:
            thing, target = tracks[primitive.object], tracks.get(primitive.target)
            if primitive.kind is Kind.GRASP and np.ptp(thing.points[:, 2]) < _FLAT:
                return f"The mask of the {thing.name} lies on something flat, such as the table."
            if target and np.allclose(thing.points.mean(0), target.points.mean(0), 0, _FLAT / 2):
                return f"The {thing.name} and the {target.name} were given the same mask."
        if empty := _first_empty(tracks.values(), scene):
            return f"The depth shows nothing where the {empty} was first found."
        return ""

    def later(self, spans: Sequence[Span]) -> str:
        """At the last frame of each primitive."""
        for span in spans:
            seen = next(span.sensed(-1), None)
            tracks = [track for track in (seen.thing, seen.target) if track] if seen else []
            if lost := [track.name for track in tracks if track.confidence < LOST_BELOW]:
                return f"The tracker lost the {lost[0]} during {span.primitive}."
            if seen and (empty := _first_empty(tracks, self._scene(seen))):
                return f"By the end of {span.primitive}, the mask of the {empty} had left it."
        return ""

    def _scene(self, seen: Sensed) -> Frame | None:
        depth = self._depths.nearest(seen.moment.stamp, 0.02)
        if not depth or not {topics.CELL_INFO, topics.SCENE_INFO} <= self._constants.keys():
            return None
        pose = convert.from_poses([self._constants[topics.CELL_INFO].scene_camera])[0]
        camera = convert.from_camera_info(self._constants[topics.SCENE_INFO], pose)
        return Frame(seen.moment.stamp, camera, np.empty(0, np.uint8), convert.from_depth(depth))


def _first_empty(tracks: Iterable[Track], scene: Frame | None) -> str:
    """The name of a mask whose surface the depth camera sees through, or finds nowhere near."""
    for track in tracks:
        if scene is None or scene.depth is None or track.seen is None or track.held or track.stale:
            continue
        pixels, depths = scene.camera.project(track.points)
        size = scene.camera.width, scene.camera.height
        columns, rows = np.rint(pixels).clip(0, np.subtract(size, 1)).astype(int).T
        beyond = (scene.depth[rows, columns] - depths)[scene.depth[rows, columns] > 0]
        visible = beyond[beyond > -_SEEN_THROUGH]
        if len(visible) > len(depths) / 10 and np.mean(visible > _SEEN_THROUGH) > _EMPTY:
            return track.name
    return ""
