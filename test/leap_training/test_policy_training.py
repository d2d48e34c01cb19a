"""The training loop, resampling and the image policy, on drawn demonstrations."""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import threading
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from toy_segments import closes_at, hand_at, toy_segments

from leap_core.failures import InputError, TaskError
from leap_core.primitives import Kind, Primitive
from leap_training import fitting
from leap_training.image_episodes import image_episodes
from leap_training.image_lessons import ImageBatches
from leap_training.policy import train_policy
from leap_training.resampling import resample
from leap_training.segments import Outcome, read_outcomes, samples
from leap_training.segments.folder import MOTION, episode_folder, load_arrays, save_arrays
from leap_training.selection import learnt_kinds, split_episodes
from vla_executor.actions import Actions, no_actions
from vla_executor.openpi import make_server
from vla_executor.policy import Policy, PolicySettings, load_model
from vla_executor.requests import make_request
from vla_executor.tints import FEATURES, describe_mask, read_masks


@pytest.fixture(scope="module")
def depthless(tmp_path_factory):
    """Segments, and the policy that they train."""
    root = tmp_path_factory.mktemp("toy")
    segments = toy_segments(root, episodes=5, depth=False)
    train_policy(segments, root / "policy.safetensors", 160, 32)
    return segments, root / "policy.safetensors"


@pytest.mark.parametrize("fps", [10, 20, 25, 29.97, 50])
def test_resampled_actions_are_one_period_ahead(fps):
    times = (1 + np.arange(round(2 * fps))) / fps + 0.7  # past the toy path's corner
    poses = np.array([hand_at(0, time) for time in times])
    frames, waypoints, grips = resample(poses, np.array([closes_at(t) for t in times]), fps, 10)
    assert np.abs(frames / fps - np.arange(20) / 10).max() <= 0.5 / fps + 1e-9
    wanted = [hand_at(0, 0.8 + step / 10) for step in range(20)]
    np.testing.assert_allclose(waypoints, wanted, atol=1e-5)
    assert (grips[:5].all(), grips[6:].any()) == (True, False)


def test_every_primitive_is_held_out_but_a_rare_one():
    kinds = [Kind.GRASP] * 40 + [Kind.PUSH] * 5 + [Kind.TWIST]
    outcomes = [Outcome(episode=i, primitives=(Primitive(k, "a"),)) for i, k in enumerate(kinds)]
    taught, spared = split_episodes(outcomes, 0.05, seed=0)
    assert (len(taught), len(spared), learnt_kinds(spared)) == (43, 3, (Kind.GRASP, Kind.PUSH))
    assert split_episodes(outcomes, 0.0, seed=0) == (outcomes, [])


def test_a_short_primitive_is_drawn_as_often_as_a_long_one():
    def episode(kind, length):
        zeros = {name: torch.zeros(length, 7) for name in ("state", "contact", "anchor", "action")}
        shapes, to_key = torch.zeros(length, 2, 2, FEATURES), torch.zeros(length, dtype=int)
        return zeros | {"shapes": shapes, "to_key": to_key, "kind": to_key + kind}

    torch.manual_seed(0)
    inputs, _ = next(ImageBatches([episode(0, 5), episode(1, 95)], "cpu").stream(400))
    assert inputs.kind.float().mean() == pytest.approx(0.5, abs=0.08)


def test_a_killed_run_ends_as_an_unbroken_one_and_another_recipe_is_refused(tmp_path, monkeypatch):
    segments = toy_segments(tmp_path, episodes=1, fps=50)
    whole, broken = tmp_path / "whole.safetensors", tmp_path / "broken.safetensors"
    drawn = []

    def interrupt(_folder, reports, plot):
        drawn.append(reports[-1].step)
        if len(drawn) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "write_curves", interrupt)
    reports = train_policy(segments, whole, 6, 2)
    with pytest.raises(KeyboardInterrupt):
        train_policy(segments, broken, 6, 2)
    assert not broken.exists()
    for _ in ("resumed", "finished"):
        broken.unlink(missing_ok=True)
        assert train_policy(segments, broken, 6, 2) == reports
        torch.testing.assert_close(load_file(broken), load_file(whole), rtol=0, atol=0)
    assert drawn[:6] == [2, 4, 6] * 2, "no step ran twice"
    further = tmp_path / "further.safetensors"
    train_policy(segments, further, 2, 2, seed=1, learning_rate=1e-6, start_from=whole)
    torch.testing.assert_close(load_file(further), load_file(whole), rtol=1e-2, atol=1e-3)
    contract = load_model(whole).contract
    assert (contract.rate, contract.takes_points) == (10, True)
    with pytest.raises(InputError, match="steps 6, not 7"):
        train_policy(segments, broken, 7, 2)
    (tmp_path / "broken.run/checkpoint.safetensors").write_bytes(b"torn")
    with pytest.raises(InputError, match=r"cut short.*another --run"):
        train_policy(segments, broken, 6, 2)


def test_the_curves_fall_for_each_primitive(depthless):
    run = depthless[1].with_suffix(".run")
    rows = list(csv.DictReader((run / "curves.csv").read_text().splitlines()))
    for kind in ("grasp", "place"):
        first, *_, last = (row for row in rows if row["primitive"] == kind)
        assert all(float(last[split]) < float(first[split]) for split in ("training", "held_out"))
    assert (run / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_picture_cache_follows_a_motion_that_was_read_anew(depthless, tmp_path):
    segments = shutil.copytree(depthless[0], tmp_path / "segments")
    contract, tints = load_model(depthless[1]).contract, load_file(depthless[1])["tints"].numpy()
    arguments = segments, [next(read_outcomes(segments))], contract, tints, tmp_path / "cache"
    (before,) = image_episodes(*arguments)
    motion = load_arrays(path := episode_folder(segments, 0) / MOTION)
    motion["waypoint"][:, :3, :3] = np.eye(3)  # as another --rotation would
    save_arrays(path, motion)
    (after,) = image_episodes(*arguments)
    assert not after["action"].equal(before["action"])


def test_the_masks_are_read_back_from_a_wooden_table(depthless):
    segments, path = depthless
    seen = list(samples(segments, next(read_outcomes(segments)), pictures=True))[-1].seen
    contract = load_model(path).contract
    picture = make_request(contract, seen, no_actions(contract))["scene"]
    square, bar = map(describe_mask, read_masks(picture, load_file(path)["tints"][0].numpy()))
    assert square[1:4] == pytest.approx([-27 / 32, -9 / 32, 10 / 32], abs=0.02)
    assert bar[1:4] == pytest.approx([-7 / 32, 15 / 32, 240**0.5 / 32], abs=0.02)


def test_the_image_policy_continues_the_committed_actions_here_and_behind_a_server(depthless):
    segments, path = depthless
    seen = list(samples(segments, list(read_outcomes(segments))[2], pictures=True))[1].seen
    committed = Actions(np.array([hand_at(2, 0.2), hand_at(2, 0.3)]), np.zeros(2, bool))
    model, answers = load_model(path), []
    with make_server(model.infer, model.open(), "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for choice in (str(path), f"ws://127.0.0.1:{server.socket.getsockname()[1]}"):
            with closing(Policy(PolicySettings(policy=choice, policy_timeout=30))) as policy:
                policy.prepare()
                assert policy.may_take_pictures
                answers.append(policy.act(seen, committed, 2).waypoints)
    np.testing.assert_array_equal(*answers)
    np.testing.assert_allclose(answers[0][0, :3, 3], hand_at(2, 0.4)[:3, 3], atol=0.01)
    assert not Policy(PolicySettings()).may_take_pictures
    with pytest.raises(TaskError, match="canonical sentences"):
        model.infer(make_request(model.contract, replace(seen, direct="tidy up"), committed))


@pytest.mark.slow
def test_two_processes_train_one_policy_and_one_process_takes_it_up(depthless, tmp_path):
    segments, out = depthless[0], tmp_path / "policy.safetensors"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    launch += [shutil.which("leap-train", path=sysconfig.get_path("scripts"))]
    launch += ["policy", segments, "--out", out, "--steps", "40", "--json", "--batch-size"]
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run([*launch, "32"], env=env, stdout=subprocess.PIPE, check=True, timeout=600)
    shared = train_policy(segments, out, 40, 32)
    assert json.loads(done.stdout) == shared[-1].model_dump(mode="json")
    assert sum(shared[-1].training.values()) < sum(shared[0].training.values())
    alone = train_policy(segments, tmp_path / "alone.safetensors", 40, 32)
    assert alone[0].training != shared[0].training, "each of the two drew its own half"
