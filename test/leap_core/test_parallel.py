import os
from copy import copy
from functools import partial
from itertools import count, islice
from operator import methodcaller

import pytest

from leap_core.failures import InputError, TaskError
from leap_core.parallel import run_jobs

# Workers are other processes, which can import the standard library but not this file.
CALL = methodcaller("__call__")
make_caller = partial(copy, CALL)


def test_results_keep_their_order_and_jobs_are_drawn_only_a_little_ahead():
    numbers = count()
    results = run_jobs(make_caller, (partial(pow, number, 2) for number in numbers), workers=2)
    assert list(islice(results, 30)) == [number**2 for number in range(30)]
    results.close()
    assert next(numbers) < 40


def test_a_worker_has_one_thread_and_its_death_is_an_error_rather_than_a_wait(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    jobs = [partial(os.getenv, "OMP_NUM_THREADS")] * 20 + [partial(os._exit, 1)]
    results = run_jobs(make_caller, jobs, workers=2)
    assert next(results) == "1"
    with pytest.raises(TaskError, match="died"):
        list(results)


@pytest.mark.slow
def test_a_ray_cluster_gives_what_local_processes_give(tmp_path, monkeypatch):
    from foreign_sets import PLAIN, SEQUENCE, TASK, plain_columns, write_lerobot

    from leap_training.disassembly import Settings, disassemble
    from leap_training.segments import read_outcomes

    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system: loopback only
    pytest.importorskip("ray")
    from ray.cluster_utils import Cluster

    # Even with usage statistics off, that process asks clouds' metadata servers where it runs.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)

    source = write_lerobot(tmp_path / "source", [plain_columns()] * 6, camera="video")
    (sequences := tmp_path / "sequences.yaml").write_text(f"sequences:\n  {TASK}: {SEQUENCE}")
    settings = Settings(conventions=PLAIN, sequences=sequences, masks=False, workers=2)
    disassemble(source, tmp_path / "local", settings)
    head = {
        "num_cpus": 2,
        "node_ip_address": "127.0.0.1",
        "no_monitor": True,
        "object_store_memory": 10**8,
    }
    cluster = Cluster(initialize_head=True, head_node_args=head)
    address = cluster.address
    try:
        there = settings.model_copy(update={"ray": address})
        assert disassemble(source, tmp_path / "ray", there).kept == 6
        job = partial(disassemble, tmp_path / "absent", tmp_path / "unused", settings)
        with pytest.raises(InputError, match="does not exist"):
            list(run_jobs(make_caller, [job], ray=address))
    finally:
        cluster.shutdown()
    with pytest.raises(InputError, match="no Ray cluster answers"):
        list(run_jobs(make_caller, [], ray=address))
    assert list(read_outcomes(tmp_path / "ray")) == list(read_outcomes(tmp_path / "local"))
