"""The `leap` command, run as users run it."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from leap_core.ros import topics
from leap_core.video import read_video
from leap_tools.bags import read_bag
from leap_tools.report import write_report

LEAP = str(Path(sys.executable).with_name("leap"))


def leap(folder, *arguments):
    command = [LEAP, *arguments, "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout)


def test_demo_does_the_task_and_leaves_a_bag_a_video_and_a_report(tmp_path):
    status, result = leap(tmp_path, "demo", "--out", "run")
    assert (status, result["success"], result["oracle"]) == (0, True, False)
    assert result["achieved"]
    assert result["primitives"] == ["grasp", "move", "place"]
    bag = list(read_bag(tmp_path / "run/bag"))
    active = [message.primitive.name for topic, message in bag if topic is topics.ACTIVE_PRIMITIVE]
    assert list(dict.fromkeys(filter(None, active))) == result["primitives"]
    frames = list(read_video(tmp_path / "run/video.mp4"))
    assert len(frames) > 30
    red, green, _ = np.moveaxis(frames[10][:480, :640].astype(int), -1, 0)
    assert ((red > 200) & (red - green > 90)).sum() > 2000, "the plate is tinted red"
    assert "Place in the object with red mask" in (tmp_path / "run/report.html").read_text()
    assert leap(tmp_path, "demo", "--out", "run")[0] == 2, "a run is never overwritten"


def test_ctrl_c_leaves_no_process_and_the_evaluation_resumes(tmp_path):
    command = [LEAP, "eval", "composed", "--trials", "1", "--out", "trials"]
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
        (["demo", "--scene", "T12"], "T11"),
        (["demo", "--models", "tpu"], "tpu.yaml"),
    ],
)
def test_bad_input_is_named(tmp_path, arguments, words):
    status, result = leap(tmp_path, *arguments)
    assert status == 2
    assert words in result["reason"]


def test_text_stays_text_in_the_report(tmp_path):
    write_report(tmp_path, "<script>alert(1)</script>", "<b>no</b>", success=False)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>" not in page
