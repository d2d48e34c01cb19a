"""`leap bench`: each benchmark is a module with a `measure` function."""

import time
from importlib import import_module
from inspect import signature
from typing import Any

from leap_core.failures import InputError

BENCHMARKS = {
    "cutie": "leap_tools.benchmarks.cutie",
    "diagnosis": "leap_tools.faults.diagnosis",
    "executor": "leap_tools.benchmarks.executor",
    "faults": "leap_tools.faults.survival",
    "first-frame": "leap_tools.benchmarks.first_frame",
    "grounding": "leap_tools.benchmarks.grounding",
    "report": "leap_tools.benchmarks.report",
    "routes": "leap_tools.benchmarks.routes",
    "rules": "leap_tools.benchmarks.rules",
    "outcomes": "leap_tools.benchmarks.outcomes",
    "planner": "leap_tools.benchmarks.planner",
    "servo": "leap_tools.benchmarks.servo",
    "tracker": "leap_tools.benchmarks.tracker",
}


def run_benchmark(name: str, **options: Any) -> dict[str, Any]:
    """`options` that are not None go to the benchmark's `measure`."""
    if name not in BENCHMARKS:
        raise InputError(f"there is no benchmark {name}; there are {', '.join(BENCHMARKS)}")
    measure = import_module(BENCHMARKS[name]).measure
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
