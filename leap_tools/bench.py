"""`leap bench`: each benchmark is a module with a `measure` function."""

from importlib import import_module
from typing import Any

from leap_core.failures import InputError

BENCHMARKS = {"servo": "leap_tools.bench_servo"}


def run_benchmark(name: str) -> dict[str, Any]:
    if name not in BENCHMARKS:
        raise InputError(f"there is no benchmark {name}; there are {', '.join(BENCHMARKS)}")
    result: dict[str, Any] = import_module(BENCHMARKS[name]).measure()
    return result
