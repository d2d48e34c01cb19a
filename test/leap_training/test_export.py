"""What an export holds is what the live loop will send, and means what its contract says."""

import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from toy_segments import closes_at, hand_at, toy_segments

from leap_core.contract import read_contract
from leap_core.failures import InputError
from leap_core.primitives import Kind
from leap_training.export import clips, rlds
from leap_training.export.writing import export
from leap_training.segments import read_outcomes, samples
from vla_executor.actions import decode, no_actions
from vla_executor.requests import make_request


@pytest.fixture(scope="module")
def segments(tmp_path_factory):
    return toy_segments(tmp_path_factory.mktemp("toy"), fps=20)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check_rows(rows, segments, out):
    """Against the live loop's requests, and the path that the toy hand took."""
    contract = read_contract(str(out / "contract.yaml"))
    assert (contract.cell_id, contract.primitives) == ("toy", (Kind.GRASP, Kind.PLACE))
    stride, rows = round(20 / contract.rate), iter(rows)
    for outcome in read_outcomes(segments):
        for sample in list(samples(segments, outcome, pictures=True))[::stride]:
            row, request = next(rows), make_request(contract, sample.seen, no_actions(contract))
            for key, signal in contract.inputs.items():
                np.testing.assert_array_equal(row.get(signal, row.get("state")), request[key])
            later = (sample.frame + stride) / 20
            action = decode(contract, np.array([row["action"]], float), sample.seen.arm.reference)
            wanted = hand_at(outcome.episode, later)
            np.testing.assert_allclose(action.waypoints[0], wanted, atol=1e-5)
            assert action.gripper_closing[0] == closes_at(later)
            assert row["last"] == (sample.frame + stride in (16, 32))
    assert next(rows, None) is None


def test_openpi_gets_an_episode_for_each_primitive_and_the_sources_stay_as_they_were(
    segments, tmp_path
):
    before = contents(segments.parent)
    done = export(segments, tmp_path / "out", "openpi")
    assert (done.episodes, done.frames) == (4, 32)
    assert contents(segments.parent) == before
    lines = (tmp_path / "out/meta/tasks.jsonl").read_text().splitlines()
    rows = [
        {
            "scene": np.array(Image.open(io.BytesIO(row["image"]["bytes"]))),
            "wrist": np.array(Image.open(io.BytesIO(row["wrist_image"]["bytes"]))),
            "prompt": json.loads(lines[row["task_index"]])["task"],
            "state": row["state"],
            "action": row["actions"],
            "last": row["frame_index"] == 7,
        }
        for row in pq.read_table(tmp_path / "out/data").to_pylist()
    ]
    check_rows(rows, segments, tmp_path / "out")
    for name in ("state", "action"):
        steps = np.diff([row[name][3:6] for row in rows[:16]], axis=0)
        assert np.abs(steps).max() < 0.05, "no jump where the tool passes straight down"


def test_the_direct_baseline_has_whole_episodes(segments, tmp_path):
    assert export(segments, tmp_path, "lerobot", 5, direct=True).frames == 16
    episodes = pq.read_table(tmp_path / "meta/episodes").to_pylist()
    assert [(row["tasks"], row["dataset_to_index"]) for row in episodes] == [
        (["fetch it"], 8),
        (["fetch it"], 16),
    ]
    unnamed = next(read_outcomes(segments)).model_copy(update={"instruction": ""})
    with pytest.raises(InputError, match="no instruction"):
        clips.read_clips(segments, unnamed, read_contract("export_oft"), overhang=0, direct=True)


def test_oft_clips_run_on_for_the_frames_that_its_loader_drops(segments):
    outcome, contract = next(read_outcomes(segments)), read_contract("export_oft")
    grasp, place = clips.read_clips(segments, outcome, contract, overhang=7, direct=False)
    np.testing.assert_array_equal(grasp.numbers["actions"][8:], place.numbers["actions"][:7])
    np.testing.assert_allclose(place.numbers["actions"][8:], [[0] * 6 + [1]] * 7, atol=1e-6)


def test_a_tfrecord_is_framed_as_tensorflow_frames_it():
    assert rlds._record(b"leap").hex() == "0400000000000000424552046c6561700d78598f"


def test_a_broken_episode_is_skipped_and_a_failed_export_leaves_nothing(tmp_path):
    segments = toy_segments(tmp_path)
    first, second = sorted(tmp_path.glob("demos/videos/*/*scene/*.mp4"))
    first.write_bytes(first.read_bytes()[:100])
    done = export(segments, tmp_path / "out", "openvla")
    assert (done.episodes, list(done.skipped)) == (2, [0])
    second.unlink()
    before = contents(tmp_path), sorted(tmp_path.iterdir())
    for name, rate, reason in [
        ("new", None, "nothing could be exported"),
        ("out", None, "exists already"),
        ("demos/new", None, "inside the recordings"),
        ("new", 20, "above that of the recordings, 10 Hz"),
    ]:
        with pytest.raises(InputError, match=reason):
            export(segments, tmp_path / name, "openpi", rate)
    assert (contents(tmp_path), sorted(tmp_path.iterdir())) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("layout", "variable"),
    [
        ("openpi", "LEAP_OPENPI_PYTHON"),
        ("lerobot", "LEAP_LEROBOT_PYTHON"),
        ("openvla", "LEAP_TFDS_PYTHON"),
        ("oft", "LEAP_TFDS_PYTHON"),
    ],
)
def test_the_real_reader_gets_the_source_back(segments, tmp_path, monkeypatch, layout, variable):
    python = os.environ.get(variable) or pytest.skip(f"{variable} names no interpreter")
    monkeypatch.setattr(clips, "SHARD_BYTES", 20_000)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    out, script = tmp_path / "out", Path(__file__).parents[1] / "export_readers.py"
    export(segments, out, layout)
    assert len([*out.rglob("*.tfrecord-*"), *out.glob("data/*/*")]) > 1
    command = [python, "-I", script, layout, out, tmp_path / "read.npz"]
    subprocess.run(command, check=True, timeout=600)
    columns = dict(np.load(tmp_path / "read.npz"))
    if layout == "oft":  # without the overhang
        own = np.arange(len(columns["last"])) % 15 < 8
        columns["last"] = np.roll(columns["last"], -7)
        columns = {key: values[own] for key, values in columns.items()}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    check_rows(rows, segments, out)
