"""Trials that a simulator lays out and judges, on several graphs side by side."""

import os
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import ExitStack

from leap_core.commands import console
from leap_core.ros import topics
from leap_tools.processes import private_domain
from leap_tools.simulation import judged
from leap_tools.trials.command import Record
from leap_tools.trials.reports import discard_unwanted
from leap_tools.trials.rig import Rig, open_rig
from leap_tools.trials.study import Slot, Study
from robot_cell.libero.link import LOAD_TIMEOUT


def run_in_simulation(study: Study, workers: int, record: Record) -> None:
    """The work is in the nodes' processes, so a thread is enough to drive each graph."""
    # A change of set-up restarts nodes, and a change of LIBERO's task builds a new environment.
    order, tasks = list(study.setups), {e.name: i for i, e in enumerate(study.suite.entries)}
    by_task = study.suite.in_libero
    slots = sorted(
        study.missing, key=lambda s: (order.index(s.setup), by_task * tasks[s.entry.name])
    )
    needed = {slot.setup: study.setups[slot.setup] for slot in slots}
    waiting, over = iter(slots), threading.Event()

    def watch() -> None:
        if over.is_set():
            raise CancelledError

    def work(rig: Rig) -> None:
        rig.wait_until_ready()
        if rig is rigs[0] and len(needed) > 1:
            rig.rehearse(dict(reversed(needed.items())))
        for slot in waiting:
            rig.change_to(study.setups[slot.setup])
            _run_trial(study, rig, slot, record)

    users_domain, rigs = os.environ.get("ROS_DOMAIN_ID", "0"), []
    with ExitStack() as stack:
        for number in range(min(workers, len(slots))):
            os.environ["ROS_DOMAIN_ID"] = users_domain  # which none of them may take
            namespace = stack.enter_context(private_domain())
            # The first graph goes through the set-ups backwards, and so ends at the first.
            graph = needed[slots[0 if number else -1].setup]
            logs = study.out / "logs" / str(number)
            rigs.append(stack.enter_context(open_rig(graph, namespace, logs, watch)))
        pool = stack.enter_context(ThreadPoolExecutor(len(rigs)))
        stack.callback(over.set)
        for worker in as_completed([pool.submit(work, rig) for rig in rigs]):
            worker.result()


def _run_trial(study: Study, rig: Rig, slot: Slot, record: Record) -> None:
    client, entry = rig.client, slot.entry
    if entry.task is None:
        client.load_scene(entry.name, slot.seed, LOAD_TIMEOUT)
        rig.wait_until_ready()  # the supervisor may have missed the frames meanwhile
    else:
        client.load_scene(study.scene_of(entry), slot.seed)
    run = rig.run(entry.instruction)
    result = judged(run.summary, *client.trigger(topics.JUDGE))
    if entry.task is None:  # LIBERO asks only that its goal has held at some step
        result["success"] = result["achieved"]
    elif entry.task.disturbance:
        result["disturbed"] = client.trigger(topics.DISTURBED)[0]
    bag = discard_unwanted(run.bag, record, success=result["success"])
    trial = study.add(slot, bag, **result, **run.measures)
    setup = f", {slot.setup}" if len(study.setups) > 1 else ""
    retried = f" (retries: {len(trial.retries)})" if trial.retries else ""
    verdict = f"{'done' if trial.success else trial.reason}{retried}"
    count = f"[{len(study.done)}/{len(study.slots)}]"
    console.print(f"{count} {entry.name} seed {slot.seed}{setup}: {verdict}")
