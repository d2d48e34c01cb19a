"""The `leap` command, run as users run it."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

LEAP = str(Path(sys.executable).with_name("leap"))


def leap(folder, *arguments):
    command = [LEAP, *arguments, "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout)


def test_ctrl_c_leaves_no_process_and_the_evaluation_resumes(tmp_path):
    command = [LEAP, "eval", "composed", "--trials", "1", "--out", "trials", "--record", "none"]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as first:
        assert any(line.startswith("[1/2]") for line in first.stderr)
        nodes = first.children(recursive=True)
        first.send_signal(signal.SIGINT)
    assert len(nodes) >= 7
    assert first.returncode == 130
    assert not any(node.is_running() for node in nodes)
    (kept,) = (tmp_path / "trials").glob("*.json")
    # Standing in for the second trial spares a second start, and shows that none is run again.
    trial = json.loads(kept.read_text())
    other = trial | {"task": "T11", "success": not trial["success"]}
    kept.with_name("T11-0.json").write_text(json.dumps(other))
    status, result = leap(tmp_path, *command[1:])
    assert (status, result["trials"], result["success_rate"]) == (0, 2, 0.5)
    assert leap(tmp_path, *command[1:], "--policy-delay", "0.3")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["eval", "traned"], "trained"),
        (["eval", "trained", "--seed", "1000000"], "training"),
        (["eval", "trained", "--set", "superviser.closed_loop=false"], "supervisor"),
        (["stop", "--namespace", "my-lab"], "no ROS namespace"),
        (["demo", "--scene", "T12"], "no task T12"),
        (["demo", "--models", "tpu"], "tpu.yaml"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, words):
    status, result = leap(tmp_path, *arguments)
    assert status == 2
    assert words in result["reason"]
