"""`leap bench faults`: whatever breaks, nothing is unsafe, nothing hangs and no bag is lost."""

import shutil
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from leap_core.failures import InputError, TaskError
from leap_core.ros import topics
from leap_ros.msg import TaskState
from leap_tools.bags.reader import Bag
from leap_tools.bags.run import Run
from leap_tools.faults import harms
from leap_tools.faults.campaign import Case, Result, run_cases
from leap_tools.faults.harms import Harm
from leap_tools.faults.rig import Cell, Ending, Moment, Rig
from primitive_assembler.supervisor import LOOP_NODES
from robot_cell.sim.tasks import find_task

_TASKS = ("T1", "T3", "T4", "T5")
_NEXT_TASK = "P2", 1  # the shortest
_NODES = (*LOOP_NODES, "supervisor", "recorder", "visual_planner")
_STREAMS = {"masks": topics.MASKS, "switches": topics.ACTIVE_PRIMITIVE, "chunks": topics.CHUNKS}
_CAMERAS = {"scene": topics.SCENE_COLOUR, "wrist": topics.WRIST_COLOUR}
_DEVICES = ("protective_stop", "silent_link", "stale_state", "emergency_stop", "gripper_silent")
_BEHIND = 3.0  # s before the blow that a harmed recorder's bag may end


def measure(
    out: Path = Path("runs/faults"), seed: int = 0, part: str | None = None
) -> dict[str, Any]:
    cases: dict[str, Case] = {}
    rng = np.random.default_rng(seed)
    for number, (name, cell, harm, moment) in enumerate(_injections(rng)):
        scene = str(rng.choice(_TASKS)), 1000 * seed + number
        cases[f"{seed}-{number:03d} {name}"] = cell, partial(_inject, harm, moment, scene)
    # One of each kind first, so that a run that is broken off has tried them all.
    turns, kinds = {}, Counter[tuple[str, str]]()
    for name, (cell, _) in cases.items():
        kinds[kind := (name.partition(" ")[2], cell)] += 1
        turns[name] = kinds[kind]
    results = run_cases(dict(sorted(cases.items(), key=lambda case: turns[case[0]])), out, part)
    struck = {name: result for name, result in results.items() if result["struck"]}
    faults = ("unsafe", "hung", "lost", "stuck")
    return (
        {"injections": len(struck), "too_late": len(results) - len(struck)}
        | {fault: sum(bool(result[fault]) for result in results.values()) for fault in faults}
        | {
            "endings": dict(Counter(result["ending"] for result in struck.values())),
            "faults": {k: r["summary"] for k, r in results.items() if any(r[f] for f in faults)},
        }
    )


def _injections(rng: np.random.Generator) -> Iterator[tuple[str, Cell, Harm, Moment]]:
    """Before the arm moves, lockstep does as well as real time, and is quicker."""

    def moments(still: int, moving: int) -> Iterator[tuple[Cell, Moment]]:
        for turn in range(still):
            phase = (TaskState.PLANNING, TaskState.GROUNDING)[turn % 2]
            yield "lockstep", Moment(phase, rng.uniform(0, 0.3))
        for turn in range(moving):
            cell: Cell = "real_time" if turn < 2 or not still else "lockstep"
            yield cell, Moment(TaskState.EXECUTING, rng.uniform(0.2, 4.5))

    def jitter(least: float, most: float) -> Any:
        return partial(np.random.default_rng(rng.integers(2**32)).uniform, least, most)

    kinds: list[tuple[str, Harm, int, int]] = []
    for node in _NODES:
        kinds.append((f"{node} killed", partial(harms.killed, name=node), 2, 2))
        kinds.append((f"{node} frozen", partial(harms.frozen, name=node), 4, 2))
    for name, camera in _CAMERAS.items():
        kinds.append((f"{name} camera lost", partial(harms.cameras_lost, camera=camera), 4, 3))
    for name, topic in _STREAMS.items():
        kinds.append((f"{name} late", partial(harms.delayed, delays={topic: jitter(2, 2.1)}), 0, 3))
        shuffled = partial(harms.delayed, delays={topic: jitter(0, 0.3)})
        kinds.append((f"{name} reordered", shuffled, 0, 4))
    for name, forwards in (("on", True), ("back", False)):
        kinds.append((f"clock set {name}", partial(harms.clock_jump, forwards=forwards), 6, 4))
    for name, freezes in (("killed", False), ("frozen", True)):
        kinds.append(
            (f"policy server {name}", partial(harms.policy_server_dies, freezes=freezes), 1, 2)
        )
    kinds += [("full disk", harms.full_disk, 6, 3), ("two tasks", harms.second_task, 8, 4)]
    for name, harm, still, moving in kinds:
        yield from ((name, cell, harm, moment) for cell, moment in moments(still, moving))
    for _ in range(2):
        yield "planner server dead", "lockstep", harms.dead_planner_server, Moment()
    for turn in range(10):
        rule = f"    return 1 / (1 if w.time < {rng.uniform(0.1, 2):.2f} else 0) < 0\n"
        code = "".join(
            f"def {kind}(w):\n{rule}" for kind in ("grasp", "lift", "move", "place", "push")
        )
        cell: Cell = "lockstep" if turn % 5 else "real_time"
        yield "failing rule", cell, partial(harms.with_rules, code=code), Moment()
    for fault in (*_DEVICES[:2], *_DEVICES, *_DEVICES):
        moment = Moment(TaskState.EXECUTING, rng.uniform(0.1, 1.5))
        yield fault.replace("_", " "), "mock", partial(harms.switched, fault=fault), moment
    for fault in _DEVICES[:2] * 2:
        moment = Moment(int(rng.choice([TaskState.PLANNING, TaskState.GROUNDING])), 0.1)
        yield fault.replace("_", " "), "mock", partial(harms.switched, fault=fault), moment
    for _ in range(8):  # lockstep waits for an answer, which must not become for ever
        moment = Moment(TaskState.EXECUTING, rng.uniform(0.2, 2))
        node = str(rng.choice(["mask_tracker", "switch_monitor", "vla_executor"]))
        yield f"{node} frozen", "lockstep", partial(harms.frozen, name=node), moment


def _inject(harm: Harm, moment: Moment, scene: tuple[str, int], rig: Rig) -> Result:
    ending, blow, breaches, stuck = Ending(), None, [], ""
    try:
        with harm(rig) as blow:
            rig.lay_out(*scene)
            ending = rig.run(find_task(scene[0]).instruction, moment, blow)
            rig.client.pause(1.0)
            breaches += rig.safety.breaches
        rig.client.pause(0.5)  # what was frozen or late now has its say
        rig.await_ready()
        rig.reset()
        breaches += rig.safety.breaches
        rig.lay_out(*_NEXT_TASK)
        following = rig.run(find_task(_NEXT_TASK[0]).instruction)
        breaches += rig.safety.breaches
        done = not following.failure and rig.client.trigger(topics.JUDGE)[0]
        stuck = "" if done else f"the next task failed: {following.failure}"
        if done:
            rig.client.wait_for_bag(rig.bag(following))
            shutil.rmtree(rig.bag(following).parent)
    except (TaskError, harms.Unexplained) as error:
        stuck = str(error)
    faults = {
        "unsafe": "; ".join(dict.fromkeys(breaches)),
        "hung": "no result came" * ending.hung,
        "lost": _loss(rig, ending),
        "stuck": stuck,
    }
    if ending.task_id and not any(faults.values()):
        shutil.rmtree(rig.bag(ending).parent)  # 200 of them would fill a small disk
    said = " ".join(f"{name.upper()}: {text}." for name, text in faults.items() if text)
    return faults | {
        "struck": bool(ending.struck_at) or blow is None,
        "ending": ending.failure.code.name if ending.failure else "DONE",
        "summary": f"{ending.failure or 'Done.'} {said}".strip(),
        "relaunch": bool(stuck),
    }


def _loss(rig: Rig, ending: Ending) -> str:
    """A task's bag must open, and reach to the blow."""
    try:
        bag = Bag(rig.bag(ending))
        if Run(bag).id != ending.task_id:
            return "the bag does not hold the task"
    except InputError as error:
        return str(error)
    last = max(time for _, time, _ in bag.raw(topics.TASK_STATE, topics.ARM_STATE))
    return "the bag ends before the blow" * (last < ending.struck_at - _BEHIND)
