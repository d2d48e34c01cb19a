"""`leap bench executor`: chunks asked for ahead, beside blocking execution, in real time."""

import tempfile
import time
from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from leap_core.commands import console
from leap_core.ros import convert, topics
from leap_core.ros.topics import Topic
from leap_tools.client import Client
from leap_tools.graph import describe_graph, sim_overrides
from leap_tools.own_graph import private_graph
from leap_tools.simulation import judged_run
from robot_cell.sim.tasks import find_task

_EPISODES = (("T1", 700_000), ("T2", 700_001), ("T4", 700_002))
_SETUPS = {
    "undelayed": {},
    "ahead": {"injected_delay": 0.3},
    "blocking": {"injected_delay": 0.3, "blocking": 0.5},
}
Heard = dict[Topic, list[tuple[float, Any]]]


def measure() -> dict[str, Any]:
    specs = describe_graph(
        "sim", overrides=sim_overrides(clock="real_time") | {"recorder": {"bag": ""}}
    )
    executor = next(spec for spec in specs if spec.name == "vla_executor")
    runs: dict[str, list[tuple[bool, Heard]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as logs, private_graph(specs, Path(logs)) as graph:
        for name, parameters in _SETUPS.items():
            console.print(f"Running {len(_EPISODES)} tasks: {name}")
            graph.restart(executor.changed(**parameters))
            runs[name] = [_run(graph.client, *episode) for episode in _EPISODES]
    ahead, blocking = (_motion(runs[name]) for name in ("ahead", "blocking"))
    overheads = np.concatenate([_overheads(heard) for _, heard in runs["undelayed"]])
    seams, inside = map(np.concatenate, zip(*(_jumps(h) for _, h in runs["ahead"]), strict=True))
    return {
        "overhead_ms": round(1e3 * float(np.median(overheads.sum(axis=1))), 1),
        "frame_to_masks_ms": round(1e3 * float(np.median(overheads[:, 0])), 1),
        "masks_to_chunk_ms": round(1e3 * float(np.median(overheads[:, 1])), 1),
        **ahead,
        "blocking": blocking,
        "time_ratio": round(ahead["seconds"] / blocking["seconds"], 3),
        "speedup": round(blocking["seconds"] / ahead["seconds"], 2),
        "seam_jump_mm": _spread(seams),
        "inside_jump_mm": _spread(inside),
    }


def _run(client: Client, task: str, seed: int) -> tuple[bool, Heard]:
    heard: Heard = defaultdict(list)

    def note(topic: Topic, message: Any) -> None:
        heard[topic].append((time.perf_counter(), message))

    client.load_scene(task, seed)
    subscriptions = [
        client.node.create_subscription(topic.type, topic.name, partial(note, topic), 100)
        for topic in (topics.ARM_STATE, topics.SCENE_INFO, topics.MASKS, topics.CHUNKS)
    ]
    success = judged_run(client, find_task(task).instruction)["success"]
    for subscription in subscriptions:
        client.node.destroy_subscription(subscription)
    heard[topics.CHUNKS] = [item for item in heard[topics.CHUNKS] if item[1].poses]
    return success, heard


def _motion(runs: list[tuple[bool, Heard]]) -> dict[str, Any]:
    """The time is from the arm's go-ahead to the end; idleness counts from its first motion."""
    seconds = idle = moving = 0.0
    for _, heard in runs:
        states = [state for _, state in heard[topics.ARM_STATE] if state.task_id]
        clocks = np.array([(convert.seconds(s.header.stamp), s.trajectory_time) for s in states])
        wall, path = np.diff(clocks, axis=0).T
        first, last = np.flatnonzero(path)[[0, -1]]
        seconds += wall.sum()
        wall, path = wall[first + 1 : last], path[first + 1 : last]
        idle, moving = idle + wall[path < 0.25 * wall].sum(), moving + wall.sum()
    return {
        "successes": f"{sum(success for success, _ in runs)}/{len(runs)}",
        "seconds": round(seconds / len(runs), 2),
        "idle_share": round(idle / moving, 4),
    }


def _overheads(heard: Heard) -> list[tuple[float, float]]:
    """From a frame leaving the camera to its masks, then to its chunk less the policy's time."""
    sent, masked = (
        {convert.seconds(message.header.stamp): when for when, message in heard[topic]}
        for topic in (topics.SCENE_INFO, topics.MASKS)
    )
    return [
        (masked[stamp] - sent[stamp], when - masked[stamp] - chunk.latency)
        for when, chunk in heard[topics.CHUNKS]
        if (stamp := convert.seconds(chunk.header.stamp)) in sent and stamp in masked
    ]


def _jumps(heard: Heard) -> tuple[list[float], list[float]]:
    """Changes of the step between waypoints, along the path that was really executed."""
    arrivals, clock = zip(
        *((when, s.trajectory_time) for when, s in heard[topics.ARM_STATE]), strict=True
    )
    path: dict[int, tuple[int, Any]] = {}
    for number, (when, message) in enumerate(heard[topics.CHUNKS]):
        chunk, now = convert.from_chunk(message), np.interp(when, arrivals, clock)
        for moment, pose in zip(chunk.times, chunk.waypoints, strict=True):
            tick = round(moment / chunk.period)
            repeated = tick in path and np.allclose(path[tick][1], pose[:3, 3], atol=1e-9)
            if moment > now and not repeated:
                path[tick] = number, pose[:3, 3]
    numbers, positions = zip(
        *(path[t] for t in sorted(path) if t * chunk.period <= clock[-1]), strict=True
    )
    jumps = np.linalg.norm(np.diff(positions, 2, axis=0), axis=1)
    at_seam = np.array([first != second for first, second in pairwise(numbers[1:])])
    return jumps[at_seam].tolist(), jumps[~at_seam].tolist()


def _spread(jumps: Any) -> dict[str, float]:
    return {"median": round(1e3 * np.median(jumps), 1), "max": round(1e3 * np.max(jumps), 1)}
