"""Starts a graph's nodes as child processes, and makes sure that none outlives us."""

import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.ros.environment import BAD_SETTINGS, PARENT_VARIABLE
from leap_core.share import executable_path
from leap_tools.graph import NodeSpec, node_environment

_GRACE = 8.0  # s for a node to close its files
_PRIVATE_DOMAINS = range(60, 101)
_LOCK_PORT = 22119  # plus the domain; ROS's own domain_coordinator uses the same ports


class Nodes:
    """With `logs`, each node writes to a file there; without, to our standard error."""

    def __init__(self, graph: Sequence[NodeSpec], namespace: str = "", logs: Path | None = None):
        self._graph = {spec.name: spec for spec in graph}
        self._namespace = namespace
        self._logs = logs
        self._scratch = tempfile.TemporaryDirectory(prefix="leap-")
        # Kept, because a restart must find the same DDS domain whatever has started since.
        self._environment = os.environ | node_environment() | {PARENT_VARIABLE: str(os.getpid())}
        self.processes: dict[str, psutil.Popen] = {}

    def __enter__(self) -> "Nodes":
        try:
            for name in self._graph:
                self.start(name)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._scratch:
            _end(list(self.processes.values()))

    def start(self, name: str) -> None:
        spec = self._graph[name]
        command = [str(executable_path(spec.executable)), "--ros-args", "-r", f"__node:={name}"]
        command += ["-r", f"__ns:={spec.namespace_in(self._namespace)}"]
        command += [word for old, new in spec.remaps.items() for word in ("-r", f"{old}:={new}")]
        for path in spec.parameter_files(Path(self._scratch.name)):
            command += ["--params-file", str(path)]
        if self._logs:
            self._logs.mkdir(parents=True, exist_ok=True)
        with (
            (self._logs / f"{name}.log").open("ab" if name in self.processes else "wb")
            if self._logs
            else open(2, "wb", closefd=False) as log
        ):
            # A session of its own: Ctrl-C reaches us first, and we stop the arm before the nodes.
            self.processes[name] = psutil.Popen(
                command,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def restart(self, *specs: NodeSpec) -> None:
        _end([self.processes[spec.name] for spec in specs])
        for spec in specs:
            self._graph[spec.name] = spec
            self.start(spec.name)

    def check(self) -> None:
        """Raise if a node has ended, with its last words."""
        for name, process in self.processes.items():
            if process.poll() is not None:
                log = (self._logs / f"{name}.log").read_text(errors="replace") if self._logs else ""
                _, refused, why = f"\n{log}".rpartition("\nerror: ")
                text = f"{name} ended with status {process.returncode}. {log[-1500:]}".strip()
                text = f"{name}: {why.strip()}" if refused else text
                if process.returncode == BAD_SETTINGS:
                    raise InputError(text)
                raise TaskError(FailureCode.NODE_LOST, text)


def _end(processes: list[psutil.Popen]) -> None:
    running = [process for process in processes if process.poll() is None]
    try:
        for process in running:
            process.terminate()
        psutil.wait_procs(running, _GRACE)
    finally:
        for process in processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        psutil.wait_procs(running, _GRACE)


@contextmanager
def private_domain() -> Iterator[str]:
    """Move this process and its children to a free DDS domain, and yield a unique namespace.

    A simulation that we start must never be heard by a real arm on the same machine.
    """
    before = os.environ.get("ROS_DOMAIN_ID", "0")
    with socket.socket() as lock:
        for domain in _PRIVATE_DOMAINS:
            with suppress(OSError):
                if str(domain) != before:
                    lock.bind(("127.0.0.1", _LOCK_PORT + domain))
                    break
        else:
            raise TaskError(FailureCode.NOT_READY, "Every private DDS domain is in use.")
        os.environ["ROS_DOMAIN_ID"] = str(domain)
        try:
            yield f"/private_{os.getpid()}"
        finally:
            os.environ["ROS_DOMAIN_ID"] = before
