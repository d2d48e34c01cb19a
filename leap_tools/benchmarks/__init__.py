"""`leap bench`: each benchmark is a module with a `measure` function."""

import time
from importlib import import_module
from inspect import signature
from typing import Any

from leap_core.failures import InputError
from leap_core.spelling import require_known

BENCHMARKS = {
    "cutie": ".cutie",
    "diagnosis": "..faults.diagnosis",
    "executor": ".executor",
    "faults": "..faults.survival",
    "first-frame": ".first_frame",
    "grounding": ".grounding",
    "outcomes": ".outcomes",
    "planner": ".planner",
    "report": ".report",
    "routes": ".routes",
    "rules": ".rules",
    "servo": ".servo",
    "tracker": ".tracker",
}


def run_benchmark(name: str, **options: Any) -> dict[str, Any]:
    """`options` that are not None go to the benchmark's `measure`."""
    require_known(name, BENCHMARKS, "benchmark")
    measure = import_module(BENCHMARKS[name], __name__).measure
    given = {key: value for key, value in options.items() if value is not None}
    for key in given.keys() - signature(measure).parameters.keys():
        raise InputError(f"the {name} benchmark takes no --{key}")
    result: dict[str, Any] = measure(**given)
    return result


def bare_loop(count: int, period: float) -> list[float]:
    """The times at which a loop that does nothing woke. It is here as this module loads quickly."""
    ticks = []
    for _ in range(count):
        ticks.append(time.monotonic())
        time.sleep(period)
    return ticks
