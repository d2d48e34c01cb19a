"""Makes a run's video and its one-page report from its bag."""

import base64
import math
from collections import defaultdict, deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2

from leap_core.files import atomic_path, write_text
from leap_core.overlay import draw_overlay
from leap_core.primitives import Primitive, canonical_instruction
from leap_core.ros import convert, frames, topics
from leap_core.video import VideoWriter
from leap_tools.bags import read_bag

_FPS = 10
_BACKLOG = 8  # frames that may be recorded before the answers to the first of them


def write_report(run: Path, instruction: str, verdict: str, *, success: bool) -> None:
    """Reads `run/bag`, and writes `video.mp4` and `report.html` beside it."""
    film = _Film()
    if (run / "bag").exists():
        with (
            atomic_path(run / "video.mp4") as scratch,
            VideoWriter(scratch, _FPS, small=True) as video,
        ):
            film.shoot(run / "bag", video)
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        instruction=instruction,
        success=success,
        verdict=verdict,
        video=film.frames and base64.b64encode((run / "video.mp4").read_bytes()).decode(),
        attempts=[
            {"blueprint": each.blueprint, "rows": each.rows(film.start), "setback": each.setback}
            for each in film.attempts.values()
            if each.blueprint or each.plan
        ],
    )
    write_text(run / "report.html", page)


@dataclass
class _Attempt:
    blueprint: list[str] = field(default_factory=list)
    plan: list[Primitive] = field(default_factory=list)
    times: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    setback: str = ""

    def rows(self, start: float) -> list[dict[str, str]]:
        spans = {i: f"{t[0] - start:.1f} to {t[-1] - start:.1f}" for i, t in self.times.items()}
        return [
            {
                "primitive": str(primitive),
                "told": canonical_instruction(primitive.kind),
                "ran": spans.get(index, "never"),
            }
            for index, primitive in enumerate(self.plan)
        ]


class _Film:
    def __init__(self) -> None:
        self.attempts: dict[str, _Attempt] = defaultdict(_Attempt)
        self.frames = 0
        self.start = math.inf  # of the first motion

    def shoot(self, bag: Path, video: VideoWriter) -> None:
        synchroniser = frames.Synchroniser()
        seen: deque[frames.Observation] = deque()
        answers: dict[tuple[topics.Topic, float], Any] = {}
        for topic, message in read_bag(bag):
            if topic is topics.BLUEPRINT:
                self.attempts[message.task_id].blueprint = list(message.steps)
            elif topic is topics.PLAN:
                plan = list(map(convert.from_primitive, message.primitives))
                self.attempts[message.task_id].plan = plan
            elif topic is topics.TASK_EVENTS and message.failure.code:
                attempt = self.attempts[message.task_id]
                attempt.setback = attempt.setback or message.failure.text
            elif topic in (topics.MASKS, topics.ACTIVE_PRIMITIVE):
                answers[topic, convert.seconds(message.header.stamp)] = message
            elif topic in frames.TOPICS and (observation := synchroniser.add(topic, message)):
                seen.append(observation)
                if len(seen) > _BACKLOG:
                    self._draw(seen.popleft(), answers, video)
        for observation in seen:
            self._draw(observation, answers, video)

    def _draw(
        self,
        seen: frames.Observation,
        answers: dict[tuple[topics.Topic, float], Any],
        video: VideoWriter,
    ) -> None:
        stamp = convert.seconds(seen.header.stamp)
        masks = answers.pop((topics.MASKS, stamp), None)
        active = answers.pop((topics.ACTIVE_PRIMITIVE, stamp), None)
        tracks = convert.from_tracks(masks) if masks else {}
        if self.frames and not tracks:
            return  # the models are still thinking, and nothing moves
        attempt = self.attempts.get(masks.task_id if masks else "", _Attempt())
        index = active.index if active and attempt.plan else -1
        if index >= 0:
            attempt.times[index].append(stamp)
            self.start = min(self.start, stamp)
        video.add(draw_overlay(seen.scene.rgb, seen.wrist.rgb, tracks, attempt.plan, index))
        self.frames += 1
