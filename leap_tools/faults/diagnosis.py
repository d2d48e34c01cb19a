"""`leap bench diagnosis`: does the report name the stage into which a failure was injected?"""

import array
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from leap_core.ros import topics
from leap_core.weights import load_weights, save_weights
from leap_ros.srv import PointAt
from leap_tools.faults import harms
from leap_tools.faults.campaign import Case, Result, run_cases
from leap_tools.faults.harms import Harm
from leap_tools.faults.rig import Cell, Moment, Rig
from leap_tools.report import diagnose_bag
from primitive_assembler.rules import read_code, rules_path
from robot_cell.sim import truth
from robot_cell.sim.props import DISTRACTORS
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World
from vla_executor.point_policy import SHIPPED_POLICY, PolicyHeader

_TRIES = 4  # scenes, since a fault may fail to spoil a task


def measure(
    out: Path = Path("runs/diagnosis"), seed: int = 0, part: str | None = None
) -> dict[str, Any]:
    cases: dict[str, Case] = {}
    for number, (stage, name, task, harm) in enumerate(_INJECTIONS):
        cell: Cell = "mock" if name.startswith("mock") else "lockstep"
        first = 10_000 * seed + _TRIES * number
        cases[f"{seed}-{number:02d} {stage}, {name}"] = (
            cell,
            partial(_inject, stage, task, first, harm),
        )
    results = {k: r for k, r in run_cases(cases, out, part).items() if r["failed"]}
    right = Counter(result["stage"] for result in results.values() if result["right"])
    counts = Counter(result["stage"] for result in results.values())
    return {
        "failures": len(results),
        "right": right.total(),
        "stages": {stage: f"{right[stage]} of {count}" for stage, count in counts.items()},
        "wrong": {name: r["summary"] for name, r in results.items() if not r["right"]},
    }


def _inject(stage: str, task: str, first: int, harm: Callable[..., Any], rig: Rig) -> Result:
    for seed in range(first, first + _TRIES):
        rig.scene = task, seed
        with harm(rig) as blow:
            rig.lay_out(task, seed)
            text = blow if isinstance(blow, str) else find_task(task).instruction
            moment = Moment(after=np.random.default_rng(seed).uniform(0.5, 1.5))
            ending = rig.run(text, moment, blow if callable(blow) else None)
            achieved = rig.client.trigger(topics.JUDGE)[0]
            rig.client.wait_for_bag(rig.bag(ending))
        rig.await_ready()
        rig.reset()
        if ending.failure or not achieved:
            found = diagnose_bag(rig.bag(ending), achieved)
            summary = f"{found.stage}. {found.reason} ({ending.task_id})"
            return {
                "stage": stage,
                "failed": True,
                "right": found.stage == stage,
                "summary": summary,
            }
    return {"failed": False, "summary": "the task succeeded all the same"}


def _plan(change: Callable[[list[Any]], object]) -> Harm:
    return lambda rig: harms.altered(
        rig, topics.PROPOSAL, lambda m: change(m.primitives), at_once=True
    )


def _retarget(primitives: list[Any]) -> None:
    for primitive in primitives:
        primitive.target = "cabinet"


@contextmanager
def _asking(_rig: Rig, text: str) -> Iterator[str]:
    yield text


@contextmanager
def _pointing(rig: Rig, at_a_thing: bool) -> Iterator[None]:
    """Somebody clicks on another thing, or on the table in front of the right one."""
    world = World(find_task(rig.scene[0]), rig.scene[1])
    name, camera = world.task.goals[0][0], world.cameras()[0]
    others = [p.name for p in world.layout.placements if p.name in DISTRACTORS and p.name != name]
    place = truth.centre_of(world, others[0]) if at_a_thing else np.array([0.78, -0.25, 0.0])
    (x, y), size = camera.project(place[None])[0][0], 0 if at_a_thing else 14
    box = [x - size, y - size, x + size, y + size]
    rig.client.call(PointAt, topics.POINT_AT, PointAt.Request(name=name, box=box))
    yield


def _masks(
    index: int, shift: tuple[float, ...], *, doubt: bool = False, at_once: bool = False
) -> Harm:
    def change(message: Any) -> None:
        for mask in message.masks[index : index + 1]:
            points = np.frombuffer(mask.points, np.float32).reshape(-1, 3) + np.array(shift, "f4")
            mask.points = array.array("f", points.tobytes())
            mask.confidence *= not doubt

    return partial(harms.altered, topic=topics.MASKS, change=change, at_once=at_once)


def _rule(old: str, new: str) -> Harm:
    return lambda rig: harms.with_rules(rig, read_code(rules_path("")).replace(old, new, 1))


@contextmanager
def _weights(rig: Rig, outputs: slice, scale: float, bias: float) -> Iterator[None]:
    """A policy whose last layer is spoilt for these of each waypoint's seven numbers."""
    tensors, header = load_weights(SHIPPED_POLICY, PolicyHeader)
    for name in ("exit.1.weight", "exit.1.bias"):
        tensors[name] = torch.clone(tensors[name])
        tensors[name].view(-1, 7, tensors[name][0].numel())[:, outputs] *= scale
    tensors["exit.1.bias"].view(-1, 7)[:, outputs] += bias
    save_weights(path := rig.folder / "policy.safetensors", tensors, header)
    with rig.changed("vla_executor", policy=str(path)):
        yield


def _policy(first: int, last: int, scale: float, bias: float) -> Harm:
    return partial(_weights, outputs=slice(first, last), scale=scale, bias=bias)


def _limit(**limits: Any) -> Harm:
    return lambda rig: rig.changed("arm", **{f"limits.{k}": v for k, v in limits.items()})


_INJECTIONS: list[tuple[str, str, str, Callable[..., Any]]] = [
    ("plan", "wrong target", "T1", _plan(_retarget)),
    ("plan", "no grasp", "T4", _plan(lambda plan: plan.pop(0))),
    ("plan", "last step left out", "T10", _plan(lambda plan: plan.pop())),
    ("plan", "no task", "T1", partial(_asking, text="what a nice day it is")),
    ("grounding", "absent thing", "T5", partial(_asking, text="put the jug on the plate")),
    ("grounding", "click on another thing", "T1", partial(_pointing, at_a_thing=True)),
    ("grounding", "box on the table", "T4", partial(_pointing, at_a_thing=False)),
    ("grounding", "mask beside its thing", "T2", _masks(0, (0.07, 0, 0), at_once=True)),
    ("tracking", "thing drifts", "T3", _masks(0, (0, 0.07, 0))),
    ("tracking", "target drifts", "T4", _masks(1, (-0.1, 0.1, 0))),
    ("tracking", "thing lost", "T1", _masks(0, (0, 0, 0), doubt=True)),
    ("tracking", "tracker frozen", "T2", partial(harms.frozen, name="mask_tracker")),
    ("switch", "grasp never ends", "T1", _rule("SETTLED = 0.19", "SETTLED = 60")),
    (
        "switch",
        "grasp ends early",
        "T2",
        _rule("def grasp(w):", "def grasp(w):\n    return w.time > 1"),
    ),
    (
        "switch",
        "move never ends",
        "T4",
        _rule("def move(w):", "def move(w):\n    return w.position.z > 5"),
    ),
    (
        "switch",
        "rule fails",
        "T5",
        _rule("def push(w):", "def push(w):\n    return 1 / w.time > 0"),
    ),
    ("switch", "push never ends", "T6", _rule("PUSHED = 0.02", "PUSHED = 0.2")),
    ("policy", "never closes", "T1", _policy(6, 7, 0.0, -9.0)),
    ("policy", "stands still", "T5", _policy(0, 6, 0.0, 0.0)),
    ("policy", "veers", "T3", _policy(1, 2, 1.0, 0.6)),
    ("policy", "overflows", "T2", _policy(0, 1, 1.0, 3e38)),
    ("policy", "server dies", "T4", partial(harms.policy_server_dies, freezes=False)),
    ("guard", "small workspace", "T2", _limit(workspace_max=[0.85, 0.15, 0.6])),
    ("guard", "low force limit", "T5", _limit(stop_force=7.0)),
    ("guard", "keep-out box", "T3", _limit(fixtures=[0.3, 0.1, 0.0, 0.8, 0.5, 0.3])),
    ("hardware", "camera lost", "T1", lambda rig: harms.cameras_lost(rig, topics.SCENE_COLOUR)),
    ("hardware", "thing slips", "D3", lambda rig: rig.changed("supervisor", max_retries=0)),
    ("hardware", "mock protective stop", "T1", partial(harms.switched, fault="protective_stop")),
    ("hardware", "mock jammed joints", "T2", partial(harms.switched, fault="jammed")),
    ("guard", "mock collision", "T4", partial(harms.switched, fault="push", value=70.0)),
]
