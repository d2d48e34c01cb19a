"""How well and how fast the rules cut human-like demonstrations. docs/rules.md has the method."""

import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import numpy as np
from rich.progress import track

from leap_core.arrays import Floats
from leap_core.commands import console
from leap_core.primitives import Primitive
from leap_tools.rules.examples import RATES
from leap_training.human_episodes import HumanEpisode, human_episodes, human_tasks
from primitive_assembler.boundaries import find_boundaries
from primitive_assembler.recording import Recording
from primitive_assembler.rules import Rules, rules_path
from primitive_assembler.window import replay

_SEED = 7000  # the rules were tuned on lower ones
_WITHIN, _FOLLOWS = 0.15 + 1e-6, 0.3 + 1e-6  # s
_SEARCH_RATE = 20  # Hz, LIBERO's
_SEARCHED = 1000
Cutter = Callable[[Recording, Sequence[Primitive], Rules], Sequence[int]]


def measure(rounds: int = 5, seed: int = _SEED, searched: int = _SEARCHED) -> dict[str, Any]:
    """Each round is one episode of each task."""
    rules, count = Rules(rules_path("")), rounds * len(human_tasks())
    episodes = list(track(human_episodes(count, seed), "Simulating", count, console=console))
    return {
        "oracle": True,  # things' positions are the simulator's, with noise
        "episodes": count,
        "flaws": {name: sum(e.flaws[name] for e in episodes) for name in episodes[0].flaws},
        **accuracy(episodes, rules),
        **speed(episodes, rules, searched),
    }


def accuracy(episodes: Sequence[HumanEpisode], rules: Rules) -> dict[str, Any]:
    truth = np.concatenate([episode.ends for episode in episodes])
    kinds = np.array([step.kind.value for episode in episodes for step in episode.plan])

    def ends(cut: Cutter, **lacking: Any) -> Floats:
        """Rates × boundaries, in seconds. One that was not found is NaN, and counts as a miss."""
        found = []
        for rate, episode in ((rate, episode) for rate in RATES for episode in episodes):
            frames = cut(replace(episode.at(rate), **lacking), episode.plan, rules)
            found += [f / rate for f in frames] + [np.nan] * (len(episode.plan) - len(frames))
        return np.reshape(found, (len(RATES), -1))

    offline, online = ends(_offline), ends(_online)
    right = np.abs(offline - truth) <= _WITHIN
    bare: dict[str, Any] = {"middles": {}, "force": None, "holding": None}
    others = {
        "no_masks": ends(_offline, middles={}),
        "opening_only": ends(_offline, **bare, closing=None),
        "command_only": ends(_offline, **bare, opening=None),
    }
    return {
        "boundaries": len(truth),
        "within_0.15_s": _share(right),
        "by_rate": {rate: _share(row) for rate, row in zip(RATES, right, strict=True)},
        "by_primitive": {str(kind): _share(right[:, kinds == kind]) for kind in np.unique(kinds)},
        "online_within_0.3_s": _share(np.abs(online - offline) <= _FOLLOWS),
        "worst_online_gap_s": round(float(np.nanmax(np.abs(online - offline))), 3),
        "within_0.15_s_with": {k: _share(np.abs(v - truth) <= _WITHIN) for k, v in others.items()},
    }


def speed(episodes: Sequence[HumanEpisode], rules: Rules, searched: int) -> dict[str, Any]:
    """The same episodes come round again and again; nothing is cached between them."""
    pairs = [(episode.at(_SEARCH_RATE), episode.plan) for episode in episodes]

    def seconds(cut: Cutter, count: int) -> float:
        start = time.process_time()
        for recording, plan in islice(cycle(pairs), count):
            cut(recording, plan, rules)
        return time.process_time() - start

    def peak_megabytes(count: int) -> float:
        tracemalloc.start()
        try:
            seconds(_offline, count)
            return round(tracemalloc.get_traced_memory()[1] / 1e6, 2)
        finally:
            tracemalloc.stop()

    search, stepping = seconds(_offline, searched), seconds(_online, searched)
    return {
        "searched_episodes": searched,
        "mean_frames": round(np.mean([len(recording.time) for recording, _ in pairs])),
        "search_s": round(search, 2),
        "frame_by_frame_s": round(stepping, 2),
        "speedup": round(stepping / search, 1),
        "peak_mb": {count: peak_megabytes(count) for count in (searched, 10 * searched)},
    }


def _offline(recording: Recording, plan: Sequence[Primitive], rules: Rules) -> Sequence[int]:
    return find_boundaries(recording, plan, rules).ends


def _online(recording: Recording, plan: Sequence[Primitive], rules: Rules) -> Sequence[int]:
    ends = [-1]
    for index in range(len(plan)):
        if (end := replay(recording, plan, index, ends[-1] + 1, rules)) is None:
            break
        ends.append(end)
    return ends[1:]


def _share(flags: np.typing.ArrayLike) -> float:
    return round(float(np.mean(np.asarray(flags))), 3)
