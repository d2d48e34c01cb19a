"""Success rates, their intervals and the causes of failure."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from leap_tools.trials.study import Study, Trial

_Z = NormalDist().inv_cdf(0.975)


def wilson(successes: int, trials: int) -> tuple[float, float]:
    """The 95% score interval, which stays honest at few trials and at rates of 0 and 1."""
    middle, total = successes + _Z**2 / 2, trials + _Z**2
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4)
    return max(0.0, (middle - half) / total), min(1.0, (middle + half) / total)


@dataclass(frozen=True)
class Rate:
    trials: Sequence[Trial]

    @property
    def successes(self) -> int:
        return sum(trial.success for trial in self.trials)

    @property
    def share(self) -> float:
        return self.successes / len(self.trials)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.successes, len(self.trials))

    @property
    def causes(self) -> dict[str, int]:
        return dict(Counter(t.cause for t in self.trials if not t.success).most_common())

    def by(self, field: str) -> dict[str, "Rate"]:
        groups = defaultdict(list)
        for trial in self.trials:
            groups[getattr(trial, field)].append(trial)
        return {name: Rate(trials) for name, trials in groups.items()}

    def summary(self) -> dict[str, Any]:
        return {
            "success_rate": self.share,
            "interval": list(self.interval),
            "successes": self.successes,
            "trials": len(self.trials),
            "tasks": {task: rate.share for task, rate in self.by("task").items()},
            "causes": self.causes,
        }


def summarise(study: Study) -> dict[str, Any]:
    """The top level pools the set-ups."""
    trials = study.trials
    setups = Rate(trials).by("setup")
    return {
        "suite": study.suite.name,
        "robot": study.choices.robot,
        "oracle": False,
        **Rate(trials).summary(),
        "setups": {name: setups[name].summary() for name in study.setups},
        "retries": sum(len(trial.retries) for trial in trials),
        "disturbed": sum(trial.disturbed for trial in trials),
        "false_successes": sum(trial.believed and not trial.achieved for trial in trials),
        "false_failures": sum(trial.achieved and not trial.believed for trial in trials),
        "seconds": round(sum(trial.seconds for trial in trials), 1),
        "out": str(study.out),
        "results": [trial.model_dump(exclude={"version", "fingerprint"}) for trial in trials],
    }
