"""Holds a replay's decisions against the recorded ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from leap_core import regions
from leap_core.geometry import angle_between
from leap_core.primitives import Primitive
from leap_core.ros import convert

# Plans, switches, failures and the gripper's commands must be the same.
TOLERANCES = {"mask_m": 0.005, "chunk_m": 0.001, "chunk_rad": 0.01}


@dataclass(frozen=True)
class Difference:
    node: str
    subject: str
    attempt: int  # from 1
    time: float | None  # s from the run's start; None before the first frame
    text: str


class Comparison:
    """Keeps the first difference on each subject."""

    def __init__(self, start: float) -> None:
        self._start = start
        self.attempt = 0
        self._first: dict[tuple[str, str], Difference] = {}
        self._compared: Counter[str] = Counter()
        self._largest = dict.fromkeys(TOLERANCES, 0.0)

    def summary(self) -> dict[str, Any]:
        found = sorted(self._first.values(), key=lambda d: (d.attempt, d.time or 0.0))
        return {
            "same": not found,
            "first_difference": asdict(found[0]) if found else None,
            "differences": list(map(asdict, found)),
            "compared": dict(self._compared),
            "largest": self._largest,
            "tolerances": TOLERANCES,
        }

    def lists(self, node: str, subject: str, then: Sequence[Any], now: Sequence[Any]) -> None:
        """A plan, or the failures that a node reported."""
        said = ["; ".join(map(str, items)) or "none" for items in (now, then)]
        text = "The {} is now: {}. It was: {}.".format(subject, *said)
        self._note(node, subject, None, text if list(then) != list(now) else "")

    def switches(
        self, plan: Sequence[Primitive], then: Sequence[float], now: Sequence[float]
    ) -> None:
        for primitive, pair in zip(plan, zip_longest(now, then), strict=False):
            new, old = (f"at {t - self._start:.2f} s" if t else "" for t in pair)
            text = f"{primitive} " + (
                f"now ends {new}" if new else "has not ended by the bag's end"
            )
            text += f", and ended {old}." if old else ", and had not ended."
            at = min(stamp for stamp in pair if stamp)
            self._note("switch_monitor", "switch", at, text if pair[0] != pair[1] else "")

    def masks(self, stamp: float, then: Any, now: Any) -> None:
        old, new = convert.from_tracks(then), convert.from_tracks(now)
        text = ""
        if old.keys() != new.keys():
            text = "The masks are of {}, not {}.".format(
                *(", ".join(t) or "none" for t in (new, old))
            )
        for name in old.keys() & new.keys():
            middles = [regions.centre(tracks[name].points) for tracks in (old, new)]
            if self._exceeds("mask_m", apart := float(np.linalg.norm(np.subtract(*middles)))):
                text = f"The {name} is tracked {1e3 * apart:.0f} mm from where it was."
        self._note("mask_tracker", "masks", stamp, text)

    def routes(self, then: Any, now: Any) -> None:
        old, new = (
            [
                f"({p.x:.2f}, {p.y:.2f})"
                for route in getattr(m, "routes", ())
                for p in route.waypoints
            ]
            for m in (then, now)
        )
        self.lists("visual_planner", "route", old, new)

    def chunks(self, stamp: float, then: Any, now: Any) -> None:
        old, new = convert.from_chunk(then), convert.from_chunk(now)
        text = ""
        if old.waypoints.shape != new.waypoints.shape or abs(old.start - new.start) > 1e-6:
            text = "A chunk has another length or start."
        elif len(old.waypoints):
            change = old.waypoints - new.waypoints
            metres, turn = 0.0, float(np.abs(change).max())
            if change.ndim == 3:
                metres = float(np.linalg.norm(change[:, :3, 3], axis=1).max())
                turn = float(max(map(angle_between, old.waypoints, new.waypoints)))
            if self._exceeds("chunk_m", metres) | self._exceeds("chunk_rad", turn):
                text = (
                    f"A chunk is up to {1e3 * metres:.1f} mm and {turn:.3f} rad off the recorded."
                )
            elif (old.gripper_closing != new.gripper_closing).any():
                text = "A chunk has other commands for the gripper."
        self._note("vla_executor", "chunk", stamp, text)

    def _exceeds(self, tolerance: str, value: float) -> bool:
        self._largest[tolerance] = max(self._largest[tolerance], value)
        return not value <= TOLERANCES[tolerance]

    def _note(self, node: str, subject: str, stamp: float | None, text: str) -> None:
        self._compared[subject] += 1
        if text:
            time = stamp and round(stamp - self._start, 3)
            self._first.setdefault(
                (node, subject), Difference(node, subject, self.attempt, time, text)
            )
