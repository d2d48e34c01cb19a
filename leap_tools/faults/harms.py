"""Ways to harm a running graph. Each yields the blow to strike, if any, and mends it afterwards."""

import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from subprocess import PIPE
from typing import Any

import numpy as np
import psutil
from std_srvs.srv import SetBool

from leap_core.failures import FailureCode
from leap_core.ros import topics
from leap_core.ros.topics import Topic
from leap_tools.faults.rig import Blow, Rig
from robot_cell.mock.faults import Faults

Harm = Callable[[Rig], AbstractContextManager[Blow | None]]


class Unexplained(Exception):
    """The graph did not say what was wrong with it."""


@contextmanager
def killed(rig: Rig, name: str) -> Iterator[Blow]:
    process = rig.nodes.processes[name]
    yield process.kill
    if process.poll() is not None:
        _require_advice(rig, name)
        rig.restart(name)


def _require_advice(rig: Rig, name: str) -> None:
    """The next task must be refused with the name of what to restart, if it needs that."""
    if name not in ("supervisor", "visual_planner"):
        statuses = rig.client.statuses
        rig.client.wait(lambda: name in statuses["supervisor"].message, 20, "the supervisor's word")
        failure = rig.client.execute("press the button").failure
        if not (failure and name in failure.text and "Restart" in failure.text):
            raise Unexplained(f"after {name} died: {failure}")


@contextmanager
def frozen(rig: Rig, name: str) -> Iterator[Blow]:
    process = rig.nodes.processes[name]
    yield process.suspend
    process.resume()


@contextmanager
def delayed(rig: Rig, delays: dict[Topic, Callable[[], float]]) -> Iterator[Blow]:
    yield partial(rig.relay.delays.update, delays)
    rig.relay.mend()


@contextmanager
def altered(
    rig: Rig, topic: Topic, change: Callable[[Any], object], *, at_once: bool = False
) -> Iterator[Blow | None]:
    blow = partial(rig.relay.changes.update, {topic: change})
    yield blow() if at_once else blow
    rig.relay.mend()


def cameras_lost(rig: Rig, camera: Topic) -> AbstractContextManager[Blow]:
    return delayed(rig, {camera: lambda: np.inf})


@contextmanager
def switched(rig: Rig, fault: str, value: bool | float = True) -> Iterator[Blow]:
    switch = partial(rig.client.set_parameters, "mock_cell")
    yield partial(switch, **{fault: value})
    switch(**Faults().model_dump(exclude={"protective_stop"}))  # which a reset unlocks


@contextmanager
def with_rules(rig: Rig, code: str) -> Iterator[None]:
    path = rig.folder / "rules.py"
    path.write_text(code, encoding="utf-8")
    with rig.changed("switch_monitor", rules=str(path)):
        yield


@contextmanager
def clock_jump(rig: Rig, *, forwards: bool) -> Iterator[Blow]:
    yield partial(rig.client.call, SetBool, topics.SHIFT_CLOCK, SetBool.Request(data=forwards))


@contextmanager
def second_task(rig: Rig) -> Iterator[Blow]:
    answers = []
    yield lambda: answers.append(rig.client.execute("close the top drawer").failure)
    if any(answer is None or answer.code is not FailureCode.BUSY for answer in answers):
        raise Unexplained(f"a second task got {answers[0]}")


@contextmanager
def full_disk(rig: Rig) -> Iterator[Blow]:
    """The kernel refuses the recorder's writes from here on, as it does on a full disk."""
    recorder, struck = rig.nodes.processes["recorder"], list[object]()
    limits = recorder.rlimit(psutil.RLIMIT_FSIZE)

    def blow() -> None:
        struck.append(recorder.rlimit(psutil.RLIMIT_FSIZE, (100_000, limits[1])))

    yield blow
    statuses = rig.client.statuses
    if struck:
        rig.client.wait(lambda: "ends early" in statuses["recorder"].message, 20, "a warning")
    recorder.rlimit(psutil.RLIMIT_FSIZE, limits)


@contextmanager
def policy_server(port: int = 0) -> Iterator[tuple[psutil.Popen, str]]:
    """`leap serve`, and its address."""
    command = [sys.executable, "-m", "leap_tools.cli", "serve", "--port", str(port)]
    with psutil.Popen(command, stderr=PIPE, text=True) as server:
        try:
            yield server, next(line for line in server.stderr if "ws://" in line).split()[-1]
        finally:
            with suppress(psutil.NoSuchProcess):
                server.kill()


@contextmanager
def policy_server_dies(rig: Rig, *, freezes: bool) -> Iterator[Blow]:
    with policy_server() as (server, url), rig.changed("vla_executor", policy=url):
        yield server.suspend if freezes else server.kill


@contextmanager
def dead_planner_server(rig: Rig) -> Iterator[None]:
    with socket.socket() as ours:  # holds the port, and takes no call
        ours.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{ours.getsockname()[1]}/v1"
        with rig.changed("blueprint_planner", backend="chat", url=url):
            yield
