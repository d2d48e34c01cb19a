"""Runs cases on the rig that each needs, and keeps each result, so that a benchmark resumes."""

import json
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args

from leap_core.commands import console
from leap_core.failures import InputError
from leap_core.files import read_yaml, write_text
from leap_tools.faults.rig import Cell, Rig

Result = dict[str, Any]
Case = tuple[Cell, Callable[[Rig], Result]]


def run_cases(cases: Mapping[str, Case], out: Path, part: str | None) -> dict[str, Result]:
    """`part` keeps to one cell. A result that says `relaunch` ends its rig."""
    if part and part not in get_args(Cell):
        raise InputError(f"there is no part {part}; there are {', '.join(get_args(Cell))}")
    paths = {name: out / f"{name}.json" for name, case in cases.items() if part in (None, case[0])}
    for cell in get_args(Cell):
        waiting = [name for name in paths if cases[name][0] == cell and not paths[name].exists()]
        while waiting:
            with ExitStack() as resources:
                rig, result = Rig(cell, out.resolve() / cell, resources), Result()
                while waiting and not result.get("relaunch"):
                    result = cases[name := waiting.pop(0)][1](rig)
                    write_text(paths[name], json.dumps(result))
                    console.print(f"{name}: {result['summary']}")
    return {name: read_yaml(path, Result) for name, path in paths.items()}
