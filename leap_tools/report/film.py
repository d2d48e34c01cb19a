"""A run's video: both cameras side by side, with the masks."""

import bisect
import math
from pathlib import Path

import cv2
import numpy as np

from leap_core.overlay import draw_overlay
from leap_core.ros import convert, topics
from leap_core.video import VideoWriter
from leap_tools.bags.contents import JPEGS, stamp_of
from leap_tools.bags.pictures import Stream, colour_of
from leap_tools.bags.run import Run

FPS = 10
_MOST_FRAMES = 1800  # a longer run is thinned, so that its page opens quickly
_LONG = 600  # frames, from which pictures are halved
_NEAR = 0.11  # s
_JITTER = 0.01  # s


def shoot(run: Run, path: Path) -> list[float]:
    """Returns the stamp of each of the video's frames."""
    bag, stamps, shown = run.bag, [], -math.inf
    scene, wrist = (JPEGS[t] if JPEGS[t] in bag.sources else t for t in JPEGS)
    owners = {moment.stamp: attempt for attempt in run.attempts for moment in attempt.moments}
    plans = {attempt.id: attempt.plan for attempt in run.attempts}
    times, wrists = [moment.stamp for moment in run.moments], Stream(bag, wrist)
    count = bag.counts[bag.sources[scene]] if scene in bag.sources else 0
    first, last = (min(owners), max(owners) + 1) if owners else (-math.inf, math.inf)
    period = max(1 / FPS, (last - first) / _MOST_FRAMES) - _JITTER if owners else 0.0
    size = None
    with VideoWriter(path, FPS, small=True) as video:
        for number, (_, _, data) in enumerate(bag.raw(scene)):
            stamp = stamp_of(data)
            thinned = not owners and number % math.ceil(count / _MOST_FRAMES)
            if thinned or stamp < shown + period or not first - _NEAR <= stamp <= last:
                continue
            picture, other = bag.decode(scene, data), wrists.nearest(stamp)
            left = picture and colour_of(picture)
            if left is None:
                continue
            right = colour_of(other) if other else None
            tracks, plan, index = {}, [], -1
            nearby = run.moments[max(0, bisect.bisect(times, stamp) - 1) :][:2]
            moment = min(nearby, key=lambda each: abs(each.stamp - stamp), default=None)
            if moment and moment.stamp in owners and abs(moment.stamp - stamp) < _NEAR:
                masks = run.answer(moment, topics.MASKS)
                tracks, plan = (
                    convert.from_tracks(masks) if masks else {},
                    plans[owners[moment.stamp].id],
                )
                index = getattr(run.answer(moment, topics.ACTIVE_PRIMITIVE), "index", -1)
            right = np.zeros_like(left) if right is None else right
            frame = draw_overlay(left, right, tracks, plan, index if index < len(plan) else -1)
            scale = 4 if min(count, _MOST_FRAMES) > _LONG else 2
            size = size or (frame.shape[1] // scale * 2, frame.shape[0] // scale * 2)
            video.add(np.asarray(cv2.resize(frame, size, interpolation=cv2.INTER_AREA)))
            stamps.append(shown := stamp)
    return stamps
