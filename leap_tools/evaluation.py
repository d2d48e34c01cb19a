"""`leap eval`: trials of a suite on the whole graph, each saved as it ends."""

import hashlib
import time
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

import leap_core
from leap_core.commands import console
from leap_core.failures import InputError
from leap_core.files import read_yaml, write_text
from leap_tools.graph import LOCKSTEP_LATENCY, NodeSpec, describe_graph, sim_overrides
from leap_tools.simulation import check_seed, judged_run, private_graph
from robot_cell.sim.tasks import load_tasks, suite_tasks

_LOOP_PACKAGES = (
    "leap_core",
    "leap_planner",
    "mask_tracker",
    "primitive_assembler",
    "robot_cell",
    "vla_executor",
)


class Trial(BaseModel):
    version: Literal[1] = 1
    setup: str
    task: str
    seed: int
    success: bool
    believed: bool  # by the loop
    achieved: bool  # in the physics
    failure: str | None
    reason: str | None
    primitives: list[str]
    seconds: float


def evaluate(
    suite: str,
    trials: int,
    first_seed: int,
    policy_delay: float,
    out: Path | None,
    models: str,
    params: Path | None,
) -> dict[str, Any]:
    tasks = suite_tasks(suite)
    if not tasks:
        suites = sorted({task.suite for task in load_tasks().values()})
        raise InputError(f"there is no suite {suite}; there are {', '.join(suites)}")
    check_seed(first_seed)
    check_seed(first_seed + trials - 1)
    overrides = sim_overrides(latency=LOCKSTEP_LATENCY + policy_delay) | {"recorder": {"bag": ""}}
    graph = describe_graph("sim", models, params, overrides)
    setup = _fingerprint(graph)
    out = out or Path(f"runs/eval-{suite}-{setup}")
    seeds = range(first_seed, first_seed + trials)
    paths = {(task, seed): out / f"{task}-{seed}.json" for seed in seeds for task in tasks}
    done = {key: read_yaml(path, Trial) for key, path in paths.items() if path.exists()}
    if any(trial.setup != setup for trial in done.values()):
        raise InputError(f"{out} holds trials of other code, weights or settings")
    console.print(f"{len(paths)} trials in {out}; {len(done)} are already done")
    if len(done) < len(paths):
        with private_graph(graph, out / "logs") as client:
            for task, seed in [key for key in paths if key not in done]:
                started = time.monotonic()
                client.load_scene(task, seed)
                result = judged_run(client, tasks[task].instruction)
                seconds = round(time.monotonic() - started, 2)
                trial = Trial(setup=setup, task=task, seed=seed, seconds=seconds, **result)
                write_text(paths[task, seed], trial.model_dump_json())
                done[task, seed] = trial
                console.print(
                    f"[{len(done)}/{len(paths)}] {task} seed {seed}: {trial.reason or 'done'}"
                )
    return _summary(suite, [done[key] for key in paths])


def _summary(suite: str, trials: list[Trial]) -> dict[str, Any]:
    counts = Counter(trial.task for trial in trials)
    successes = Counter(trial.task for trial in trials if trial.success)
    return {
        "suite": suite,
        "success_rate": successes.total() / len(trials),
        "oracle": False,
        "trials": len(trials),
        "tasks": {task: successes[task] / count for task, count in counts.items()},
        "seconds": round(sum(trial.seconds for trial in trials), 1),
        "results": [trial.model_dump(exclude={"version", "setup"}) for trial in trials],
    }


def _fingerprint(graph: list[NodeSpec]) -> str:
    """Changes with the code, the weights and the settings, so that only like trials are pooled."""
    root = Path(leap_core.__file__).parents[1]
    files = {path for package in _LOOP_PACKAGES for path in (root / package).rglob("*.*")}
    files |= set(graph[0].files[0].parent.iterdir()) | set(graph[0].files)
    settings = [*(read_yaml(path, dict[str, Any]) for path in graph[0].files)]
    settings += [dict(spec.parameters) for spec in graph]
    files |= set(_named_files(settings))
    digest = hashlib.sha256(repr(settings).encode())
    for path in sorted(files):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:8]


def _named_files(settings: object) -> list[Path]:
    if isinstance(settings, dict | list):
        values = settings.values() if isinstance(settings, dict) else settings
        return [path for value in values for path in _named_files(value)]
    if isinstance(settings, str) and settings:
        return [Path(settings), *Path(settings).glob("*.safetensors")]
    return []
