"""One demo, and what the commands make of its bag, run as users run them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from leap_core.provenance import sha256
from leap_core.ros import convert, topics
from leap_core.video import read_video
from leap_tools.bags.contents import JPEGS, PICTURES
from leap_tools.bags.reader import Bag
from leap_tools.bags.run import Run
from leap_tools.client import Client
from leap_tools.processes import private_domain
from leap_tools.report import diagnose_bag
from leap_training.readers.bags import Bags
from primitive_assembler.rules import rules_path
from vla_executor.point_policy import SHIPPED_POLICY

LEAP = str(Path(sys.executable).with_name("leap"))
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


def leap(folder, *arguments):
    command = [LEAP, *arguments, "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    status, result = leap(folder, "demo", "--out", "run")
    assert (status, result["success"], result["achieved"], result["oracle"]) == (0, 1, 1, 0)
    assert result["primitives"] == ["grasp", "move", "place"]
    return folder


def test_the_demo_leaves_a_video_and_a_report_and_never_overwrites_them(folder):
    frames = list(read_video(folder / "run/video.mp4"))
    assert len(frames) > 30
    red, green, _ = np.moveaxis(frames[10][:480, :640].astype(int), -1, 0)
    assert ((red > 200) & (red - green > 90)).sum() > 2000, "the plate is tinted red"
    assert "Place in the object with red mask" in (folder / "run/report.html").read_text()
    assert leap(folder, "demo", "--out", "run")[0] == 2


def test_the_bag_has_the_configuration_and_without_loss_just_the_frames_that_were_used(folder):
    run = Run(bag := Bag(folder / "run"))
    assert sha256(SHIPPED_POLICY) in run.configs["vla_executor"].sha256
    assert any("SmolVLM2" in file for file in run.configs["blueprint_planner"].files)
    assert run.parameters("arm")["seed"] == 0
    subjects = {"blueprint", "primitives", "grounding", "tracking", "keyframe", "switch", "chunk"}
    assert run.attempts[0].decisions.keys() == subjects
    for topic in PICTURES:
        kept = {convert.seconds(image.header.stamp) for _, image in bag.messages(topic)}
        assert kept == {m.inputs[topic.name] for m in run.moments if topic.name in m.inputs}
    counts = [bag.counts[bag.sources[t]] for t in (topics.WRIST_COLOUR, JPEGS[topics.WRIST_COLOUR])]
    assert 0 < 5 * counts[0] < counts[1]


def test_the_bag_serves_as_a_demonstration(folder):
    shown = Bags([folder / "run/bag"]).read(0)
    assert (shown.instruction, len(shown.motion) > 40) == ("put the sponge on the plate", True)


def test_a_replay_repeats_every_decision_and_an_arm_on_this_machine_hears_nothing(folder):
    with private_domain(), Client() as arm:  # the user's own domain, with an arm's ears in it
        heard = []
        for topic in (topics.CHUNKS, topics.TASK_STATE, topics.CLOCK):
            arm.node.subscribe(topic, heard.append)
        command = [LEAP, "replay", "run", "--check", "--json"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as replay:
            arm.wait(lambda: replay.poll() is not None, 900, "the replay")
            result = json.load(replay.stdout)
    assert (replay.returncode, result["differences"], heard, arm.statuses) == (0, [], [], {})
    counts = result["compared"]
    assert (counts["blueprint"], counts["plan"], counts["switch"]) == (1, 1, 3)
    assert min(counts["masks"], counts["chunk"]) > 40


def test_after_a_changed_threshold_the_first_switch_that_differs_is_named(folder):
    (folder / "rules.py").write_text(
        rules_path("").read_text().replace("CLEAR = 0.07", "CLEAR = 0.02")
    )
    arguments = "replay", "run", "--nodes", "switch_monitor", "--rules", "rules.py"
    status, result = leap(folder, *arguments, "--check")
    first = result["first_difference"]
    assert (status, first["subject"], len(result["differences"])) == (1, "switch", 1)
    now, then = map(float, re.findall(r"at ([\d.]+) s", first["text"]))
    assert (first["text"].startswith("place(sponge, plate) now ends"), now < then) == (True, True)
    assert "rules" in result["notes"][0]


def test_half_a_bag_is_reported_on_and_replayed_as_far_as_it_goes(folder):
    data = (folder / "run/bag/bag.mcap").read_bytes()
    (folder / "half").mkdir()
    (folder / "half/bag.mcap").write_bytes(data[: len(data) * 4 // 5])
    status, result = leap(folder, "report", "half")
    notes = " ".join(result["notes"])
    assert (status, result["stage"]) == (0, None)
    assert all(words in notes for words in ("metadata.yaml", "cut short", "before its task"))
    assert "grasp(sponge, plate)" in (folder / "half.html").read_text()
    status, result = leap(folder, "replay", "half", "--nodes", "switch_monitor", "--check")
    assert (status, 0 < result["compared"]["switch"] < 3) == (0, True)


def test_a_success_has_no_cause_and_a_false_one_is_laid_at_the_masks(folder):
    assert diagnose_bag(folder / "run/bag", True).stage is None
    assert diagnose_bag(folder / "run/bag", False).stage == "grounding"


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_in_a_browser_the_timeline_shows_the_chosen_moments_rule(folder):
    run = Run(Bag(folder / "run"))
    time = round(run.attempts[0].switches[0] - run.start + 0.4, 1)
    options = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={folder}/profile"]
    options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [BROWSER, *options, "--dump-dom", f"{(folder / 'run/report.html').as_uri()}#t={time}"]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
    assert f"<output>{time} s</output>" in page
    assert "The rule for move(sponge, plate)" in page
    assert re.search(r"CENTRED.*?>value 0\.\d+<.*?>threshold 0\.02<", page)
