"""SAM 2.1 with its real weights, and Cutie's real network with random ones."""

import copy
import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch

from leap_core.failures import InputError
from leap_tools.benchmarks.cutie import Stock, compare, moving_discs
from leap_tools.benchmarks.tracker import iou
from mask_tracker.heavy import cutie_network
from mask_tracker.heavy.cutie_step import top_k
from mask_tracker.heavy.cutie_tracker import CutieTracker
from mask_tracker.heavy.interface import View
from mask_tracker.heavy.loading import load_heavy

pytestmark = pytest.mark.filterwarnings("ignore:`torch.cuda.amp.autocast")
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def network():
    return cutie_network.random_network()


def test_cutie_agrees_with_the_stock_step_once_its_memory_has_wrapped(network, monkeypatch):
    monkeypatch.setattr("mask_tracker.heavy.cutie_step._MEMORISE_EVERY", 1)
    monkeypatch.setitem(network.cfg, "mem_every", 1)
    clip = [views[:1] for views in moving_discs(96, 7)]
    result = compare(Stock(network), CutieTracker(copy.deepcopy(network), 96, CPU), clip)
    assert result["mean_difference"] < 1e-4


def test_cutie_in_one_batch_agrees_with_a_stock_step_for_each_camera(network):
    ours = CutieTracker(copy.deepcopy(network), 96, CPU)
    assert compare(Stock(network), ours, moving_discs(96, 7))["mean_difference"] < 1e-4


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cutie_as_cuda_graphs_agrees_with_the_stock_step(network):
    ours = CutieTracker(copy.deepcopy(network), 384, torch.device("cuda"))
    result = compare(Stock(copy.deepcopy(network).cuda()), ours, moving_discs(384, 30))
    assert result["mean_difference"] < 0.02


def test_cutie_takes_a_late_object_and_pictures_of_any_shape(network):
    tracker = CutieTracker(copy.deepcopy(network), 64, CPU)
    scene, wrist = moving_discs(128, 1)[0]
    narrow = wrist.rgb[:, :100]
    first_run = []
    for _ in range(2):
        tracker.start(2, 2)
        tracker.step([scene, View(narrow)])
        first_run.append(tracker.step([View(scene.rgb), View(narrow)]))
    assert np.array_equal(first_run[0][0], first_run[1][0]), "a start forgets everything"
    assert not first_run[0][1].any()
    late = wrist.given[1][:, :100]
    masks = tracker.step([View(scene.rgb), View(narrow, {1: late})])[1]
    assert iou(masks[1], late) > 0.85
    assert not masks[0].any()
    (found, _) = tracker.probabilities([View(scene.rgb), View(narrow)])
    assert found.isfinite().all()
    assert not found.requires_grad


def test_the_two_stage_top_k_is_exact():
    scores = torch.randn(2, 5, 1600, generator=torch.Generator().manual_seed(0))
    best, where = top_k(scores, 30)
    assert torch.equal(best.sort(descending=True).values, scores.topk(30).values)
    assert torch.equal(scores.gather(-1, where), best)


def test_cutie_weights_are_read_from_a_folder(network, tmp_path):
    torch.save(network.state_dict(), tmp_path / "cutie-base-mega.pth")
    loaded = cutie_network.load_network(str(tmp_path))
    assert torch.equal(loaded.mask_decoder.pred.weight, network.mask_decoder.pred.weight)
    (tmp_path / "cutie-base-mega.pth").unlink()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "no Cutie weights"),
        (b"", "cut short"),
        ({"path": Path("a")}, "other than tensors"),
        ({"weight": torch.zeros(1)}, "lacks pixel_encoder"),
    ],
)
def test_bad_cutie_weights_are_refused(tmp_path, content, words):
    path = tmp_path / "weights.pth"
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content:
        torch.save(content, path)
    with pytest.raises(InputError, match=words):
        load_heavy("cutie", str(path), 256, "cpu")


def test_a_download_is_checked_and_kept(tmp_path):
    (tmp_path / "served").write_bytes(b"weights")
    md5, folder = hashlib.md5(b"weights").hexdigest(), tmp_path / "cache"
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/served"
        with pytest.raises(InputError, match="checksum"):
            cutie_network.fetch(folder, url, "0" * 32)
        with pytest.raises(InputError, match="404"):
            cutie_network.fetch(folder, url + "-not", md5)
        assert not list(folder.iterdir())
        cutie_network.fetch(folder, url, md5).write_bytes(b"damaged")
        assert cutie_network.fetch(folder, url, md5).read_bytes() == b"weights"
        (tmp_path / "served").unlink()
        assert cutie_network.fetch(folder, url, md5).read_bytes() == b"weights"
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "device"), [("xmem", "cpu"), ("sam2", "cuda:99"), ("sam2", "tpu")]
)
def test_an_unknown_tracker_or_device_is_refused(name, device):
    with pytest.raises(InputError, match="there is no"):
        load_heavy(name, "", 256, device)


def test_sam_follows_a_late_object_in_bounded_memory():
    tracker, clip = load_heavy("sam2", "", 128, "cpu"), moving_discs(128, 22)
    tracker.start(2, 2)
    remembered = []
    for index, (scene, wrist) in enumerate(clip):
        red, blue = ((scene.rgb == c).all(axis=-1) for c in [(230, 30, 30), (30, 30, 230)])
        given = {0: {1: blue}, 19: {0: red}}.get(index, {})
        masks, unprompted = tracker.step([View(scene.rgb, given), View(wrist.rgb)])
        assert iou(masks[1], blue) > 0.8
        assert iou(masks[0], red) > 0.8 if index >= 19 else not masks[0].any()
        assert not unprompted.any()
        session = tracker._sessions[0]
        outputs = session.output_dict_per_obj[0]["non_cond_frame_outputs"]
        remembered.append(len(outputs) + len(session.processed_frames))
    assert max(remembered) == remembered[16]
