"""Runs many independent jobs: in local processes, or on a Ray cluster."""

import logging
import os
import re
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context, parent_process
from typing import Any, TypeVar
from uuid import uuid4

from leap_core.failures import FailureCode, InputError, TaskError

Job = TypeVar("Job")
Result = TypeVar("Result")
_Submit = Callable[..., Future[Any]]  # takes the arguments of `_work`
WORKERS = min(4, len(os.sched_getaffinity(0)))  # by default; each loads its own models
_QUEUED = 4  # jobs for each worker, so that a slow one at the head leaves nobody idle
_CONNECT_TIMEOUT = 10.0  # s
_workers: dict[str, Callable[[Any], Any]] = {}


def run_jobs(
    make_worker: Callable[[], Callable[[Job], Result]],
    jobs: Iterable[Job],
    workers: int = 1,
    ray: str = "",
) -> Iterator[Result]:
    """The result of each job, in order. Jobs are drawn only a few ahead, so memory stays flat.

    `make_worker` runs once in each process, and is where models load. One local worker is this
    process itself. `ray` is a cluster's address, or "auto" for the one that this machine is in.
    """
    if workers == 1 and not ray:
        yield from map(make_worker(), jobs)
        return
    run = uuid4().hex
    with _cluster(ray) if ray else _processes(workers) as submit:
        pending: deque[Future[Result]] = deque()
        for job in jobs:
            pending.append(submit(run, make_worker, job))
            if len(pending) >= _QUEUED * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _work(run: str, make_worker: Callable[[], Callable[[Any], Any]], job: Any) -> Any:
    if run not in _workers:
        # The workers share the cores between them already.
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
        if "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(1)
        _workers.clear()
        _workers[run] = make_worker()
    return _workers[run](job)


@contextmanager
def _processes(count: int) -> Iterator[_Submit]:
    pool = ProcessPoolExecutor(count, get_context("spawn"), _die_with_parent)
    try:
        yield lambda *arguments: pool.submit(_work, *arguments)
    except BrokenExecutor as error:
        text = "A worker process died, perhaps for lack of memory; try fewer workers."
        raise TaskError(FailureCode.INTERNAL, text) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _die_with_parent() -> None:
    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[_Submit]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError as error:
        raise InputError(
            "Ray is not installed: pip install ray, or the extra of that name"
        ) from error
    try:
        if server := re.fullmatch(r"(?:ray://)?\[?(.+?)\]?:(\d{1,5})", address):
            # Ray itself would keep trying for minutes.
            socket.create_connection((server[1], int(server[2])), _CONNECT_TIMEOUT).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, ValueError) as error:
        raise InputError(f"no Ray cluster answers at {address}: {error}") from error
    remote = ray.remote(_work)
    try:
        yield lambda *arguments: remote.remote(*arguments).future()
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except ray.exceptions.RayError as error:
        raise TaskError(FailureCode.INTERNAL, f"The Ray cluster failed: {error}") from error
    finally:
        ray.shutdown()
