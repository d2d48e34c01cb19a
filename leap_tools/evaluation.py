"""`leap eval`: trials of a suite on the whole graph, each saved as it ends."""

import hashlib
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel

import leap_core
from leap_core.commands import console
from leap_core.failures import InputError
from leap_core.files import read_yaml, write_text
from leap_core.ros import topics
from leap_tools.client import Client
from leap_tools.graph import LOCKSTEP_LATENCY, NodeSpec, describe_graph, sim_overrides
from leap_tools.simulation import check_seed, judged_run, private_graphs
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
    retries: list[str]  # why each earlier attempt ended
    disturbed: bool  # the task's disturbance came, and had its effect
    seconds: float


def evaluate(
    suite: str,
    trials: int,
    first_seed: int,
    policy_delay: float,
    out: Path | None,
    models: str,
    params: Path | None,
    settings: Sequence[str] = (),
    workers: int = 1,
) -> dict[str, Any]:
    tasks = suite_tasks(suite)
    if not tasks:
        suites = sorted({task.suite for task in load_tasks().values()})
        raise InputError(f"there is no suite {suite}; there are {', '.join(suites)}")
    check_seed(first_seed)
    check_seed(first_seed + trials - 1)
    overrides = sim_overrides(latency=LOCKSTEP_LATENCY + policy_delay)
    graph = with_settings(describe_graph("sim", models, params, overrides), settings)
    graph = [spec for spec in graph if spec.name != "recorder" or spec.parameters]
    setup = _fingerprint(graph)
    out = out or Path(f"runs/eval-{suite}-{setup}")
    seeds = range(first_seed, first_seed + trials)
    paths = {(task, seed): out / f"{task}-{seed}.json" for seed in seeds for task in tasks}
    done = {key: read_yaml(path, Trial) for key, path in paths.items() if path.exists()}
    if any(trial.setup != setup for trial in done.values()):
        raise InputError(f"{out} holds trials of other code, weights or settings")
    console.print(f"{len(paths)} trials in {out}; {len(done)} are already done")

    def run_trial(client: Client, task: str, seed: int) -> None:
        started = time.monotonic()
        client.load_scene(task, seed)
        result = judged_run(client, tasks[task].instruction)
        result["disturbed"] = bool(tasks[task].disturbance) and client.trigger(topics.DISTURBED)[0]
        seconds = round(time.monotonic() - started, 2)
        trial = Trial(setup=setup, task=task, seed=seed, seconds=seconds, **result)
        write_text(paths[task, seed], trial.model_dump_json())
        done[task, seed] = trial
        retried = f" (retries: {len(trial.retries)})" if trial.retries else ""
        verdict = f"{trial.reason or 'done'}{retried}"
        console.print(f"[{len(done)}/{len(paths)}] {task} seed {seed}: {verdict}")

    if missing := [key for key in paths if key not in done]:
        logs = [out / "logs" / str(number) for number in range(min(workers, len(missing)))]
        _share_out(missing, run_trial, graph, logs)
    return _summary(suite, [done[key] for key in paths])


def with_settings(graph: list[NodeSpec], settings: Sequence[str]) -> list[NodeSpec]:
    """Apply each NODE.PARAMETER=VALUE. A node refuses a parameter that it does not have."""
    specs = {spec.name: spec for spec in graph}
    for setting in settings:
        key, equals, text = setting.partition("=")
        node, _, parameter = key.strip().partition(".")
        if not equals or not parameter or node not in specs:
            nodes = ", ".join(specs)
            raise InputError(f"--set {setting} is not NODE.PARAMETER=VALUE; the nodes are {nodes}")
        try:
            value = yaml.safe_load(text)
        except yaml.YAMLError:
            value = text
        value = value if isinstance(value, bool | int | float | list) else text
        specs[node] = replace(specs[node], parameters={**specs[node].parameters, parameter: value})
    return list(specs.values())


def _share_out(
    trials: list[tuple[str, int]],
    run_trial: Callable[[Client, str, int], None],
    graph: list[NodeSpec],
    logs: list[Path],
) -> None:
    """The work is in the nodes' processes, so a thread is enough to drive each graph."""
    waiting, over = iter(trials), threading.Event()

    def watch() -> None:
        if over.is_set():
            raise CancelledError

    def work(client: Client) -> None:
        for task, seed in waiting:
            run_trial(client, task, seed)

    with private_graphs(graph, logs, watch) as clients, ThreadPoolExecutor(len(logs)) as pool:
        try:
            for worker in as_completed([pool.submit(work, client) for client in clients]):
                worker.result()
        finally:
            over.set()


def _summary(suite: str, trials: list[Trial]) -> dict[str, Any]:
    counts = Counter(trial.task for trial in trials)
    successes = Counter(trial.task for trial in trials if trial.success)
    return {
        "suite": suite,
        "success_rate": successes.total() / len(trials),
        "oracle": False,
        "trials": len(trials),
        "tasks": {task: successes[task] / count for task, count in counts.items()},
        "retries": sum(len(trial.retries) for trial in trials),
        "disturbed": sum(trial.disturbed for trial in trials),
        "false_successes": sum(trial.believed and not trial.achieved for trial in trials),
        "false_failures": sum(trial.achieved and not trial.believed for trial in trials),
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
