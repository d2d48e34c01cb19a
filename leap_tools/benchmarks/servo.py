"""`leap bench servo`: the servo loop's period, and how soon the arm brakes, on the mock cell."""

import math
import os
import signal
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from std_srvs.srv import Trigger

from leap_core.arrays import Floats
from leap_core.commands import console
from leap_core.failures import FailureCode, TaskError
from leap_core.ros import topics
from leap_tools.benchmarks import bare_loop
from leap_tools.benchmarks.pilot import Pilot
from leap_tools.graph import describe_cell
from leap_tools.own_graph import private_graph
from leap_tools.processes import Nodes
from robot_cell import kinematics
from robot_cell.hardware.node import PERIODS_KEPT
from robot_cell.hardware.settings import UrSettings
from robot_cell.hardware.ur_library import load_ur_rtde
from robot_cell.hardware.ur_link import CYCLE

_SPEED = 0.09  # m/s, just under the limit, so that trajectory time keeps to the clock
_BRAKING, _STILL = 0.9, 0.05  # of that speed
_TRIALS, _ATTEMPTS = 3, 8  # of each cut
_CRUISE_TIME, _WATCH_TIME = 0.15, 1.0  # s before and after a cut
_MOST_STOPS = 50
_TOO_BUSY = TaskError(FailureCode.NOT_READY, "This machine is too busy to keep the arm moving.")


def measure() -> dict[str, Any]:
    # The real arm's watchdog, and not the mock's lenient one.
    watchdog = UrSettings.model_fields["watchdog"].default
    cell = describe_cell("mock", overrides={"arm": {"watchdog": watchdog}})
    with (
        tempfile.TemporaryDirectory(prefix="leap-") as logs,
        private_graph(cell, Path(logs), watch=lambda _: None) as graph,
    ):
        pilot = Pilot(graph.client)
        pilot.fresh()
        console.print("Servoing for 10 s with images flowing, then 10 s of the baseline")
        result = _periods(pilot)
        console.print("Cutting the commands off in four ways")
        result |= _stops(pilot, graph.nodes, cell[0].parameters["robot_ip"])
    return result | {"cores": os.cpu_count(), "load": round(os.getloadavg()[0], 1)}


def _get_going(pilot: Pilot) -> None:
    for _ in range(10):
        pilot.end()
        pilot.client.trigger(topics.RESET)
        if not pilot.fresh().stop:
            pilot.begin()
            pilot.sweep(_SPEED)
            if not pilot.fresh(0.6).stop:
                return
    raise TaskError(FailureCode.NOT_READY, f"The mock arm keeps stopping. {pilot.arm.stop}")


def _periods(pilot: Pilot) -> dict[str, Any]:
    """The baseline is a 500 Hz rclpy timer that does nothing, in the node that takes the images."""
    node, images = pilot.client.node, list[float]()
    for topic in (topics.SCENE_COLOUR, topics.SCENE_DEPTH, topics.WRIST_COLOUR):
        node.subscribe(topic, lambda _: images.append(time.monotonic()))
    _get_going(pilot)
    stops = 0
    # Meanwhile a process that only sleeps shows the best that this machine's scheduler allows.
    with get_context("spawn").Pool(1) as pool:
        floor = pool.apply_async(bare_loop, (PERIODS_KEPT, CYCLE))
        while not floor.ready() or int(pilot.details["servo"].get("periods", 0)) < PERIODS_KEPT:
            if pilot.fresh(0.2).stop:
                if (stops := stops + 1) > _MOST_STOPS:
                    raise _TOO_BUSY
                _get_going(pilot)
    servo, ticks = pilot.details["servo"], list[float]()
    timer = node.create_timer(CYCLE, lambda: ticks.append(time.monotonic()))
    pilot.fresh(PERIODS_KEPT * CYCLE)
    node.destroy_timer(timer)
    return {key: float(value) for key, value in servo.items() if key.startswith("period_")} | {
        "baseline_period_p99_ms": _p99_ms(ticks),
        "bare_loop_period_p99_ms": _p99_ms(floor.get()),
        "bare_loop_period_max_ms": round(1000 * float(np.diff(floor.get()).max()), 3),
        "images_per_second": round(len(images) / (images[-1] - images[0]), 1),
        "unasked_stops": stops,
    }


def _p99_ms(ticks: list[float]) -> float:
    return round(1000 * float(np.percentile(np.diff(ticks), 99)), 3)


def _stops(pilot: Pilot, nodes: Nodes, robot_ip: str) -> dict[str, Any]:
    """Each cut returns the moment from which the arm has no command to go on."""
    stop = pilot.client.node.create_client(Trigger, topics.STOP)
    pilot.client.wait(stop.service_is_ready, 15.0, topics.STOP)

    def chunks_run_out() -> float:
        pilot.fresh()
        last, arm = pilot.send(count=3), pilot.arm
        return float(arm.stamp + last.times[-1] - arm.trajectory_time)

    def operator_stops() -> float:
        now = time.time()
        stop.call_async(Trigger.Request())
        return now

    def signal_to(process_id: int, number: int) -> float:
        os.kill(process_id, number)
        return time.time()

    def servo_id() -> int:
        return int(pilot.details["servo"]["process_id"])

    cuts: dict[str, Callable[[], float]] = {
        "chunks_run_out": chunks_run_out,
        "operator_stops": operator_stops,
        "servo_process_freezes": lambda: signal_to(servo_id(), signal.SIGSTOP),
        "arm_node_dies": lambda: signal_to(nodes.processes["arm"].pid, signal.SIGKILL),
    }
    kinematics.jacobian(kinematics.link_frames(pilot.arm.joints, kinematics.DEFAULT_TOOL))  # loads
    connect = load_ur_rtde("rtde_receive").RTDEReceiveInterface
    witness = connect(robot_ip, 1 / CYCLE, ["actual_q", "actual_qd"], rt_priority=-1)
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in cuts}
    try:
        for name, cut in list(cuts.items()) * _ATTEMPTS:
            if len(times[name]) == _TRIALS:
                continue
            _get_going(pilot)
            try:
                if trial := _watch(witness, cut):
                    times[name].append(trial)
            finally:
                pilot.path = None
                with suppress(ProcessLookupError):
                    signal_to(servo_id(), signal.SIGCONT)
            if nodes.processes["arm"].poll() is not None:
                nodes.start("arm")
            pilot.fresh(0.1)
    finally:
        witness.disconnect()
    if not all(times.values()):
        raise _TOO_BUSY
    worst = {name: np.round(1000 * np.max(trials, axis=0), 1) for name, trials in times.items()}
    return {
        "stop_ms": max(float(braking) for braking, _ in worst.values()),
        "stop_median_ms": round(1000 * float(np.median(np.vstack([*times.values()])[:, 0])), 1),
        "stop_trials": sum(map(len, times.values())),
        "standstill_ms": max(float(still) for _, still in worst.values()),
        "stop_ms_by_cause": {name: float(braking) for name, (braking, _) in worst.items()},
    }


def _watch(witness: Any, cut: Callable[[], float]) -> tuple[float, float] | None:
    """How long after the cut the tool's measured speed fell for good, and how long until rest.

    None if the arm was not under way when it was cut off, as that would flatter the result.
    """
    cruise = np.median(_sample_speed(witness, time.time() + _CRUISE_TIME)[1])
    moment = cut()
    stamps, speeds = _sample_speed(witness, moment + _WATCH_TIME)
    if cruise < _SPEED / 2 or speeds.max() < _BRAKING * cruise:
        return None
    braking, still = (
        stamps[min(np.flatnonzero(speeds >= share * cruise)[-1] + 1, len(stamps) - 1)] - moment
        for share in (_BRAKING, _STILL)
    )
    return (braking, still) if braking > 0 else None


def _sample_speed(witness: Any, until: float) -> Floats:
    """Times in the first row, and the tool's speed in the second."""
    samples: list[tuple[float, float]] = []
    while not samples or time.time() < until:
        frames = kinematics.link_frames(np.array(witness.getActualQ()), kinematics.DEFAULT_TOOL)
        velocity = kinematics.jacobian(frames)[:3] @ witness.getActualQd()
        samples.append((time.time(), math.hypot(*velocity)))
        time.sleep(CYCLE)
    return np.array(samples).T
