"""From observations to a data set."""

import json
from contextlib import closing

import numpy as np
import pyarrow.parquet as pq
import pytest
from builders import arm_at

from leap_core.dataset import Episode, episode_indices
from leap_core.failures import InputError
from leap_core.geometry import Camera
from leap_core.ros import convert, topics
from leap_core.ros.frames import Observation
from leap_core.values import DEPTH_UNIT
from leap_core.video import read_video
from leap_ros.msg import CellInfo
from leap_tools.recording.episodes import EpisodeRecorder, Kept, claim_dataset, require_same_cell

START = 1.8e9  # s; a float32 could not hold this to the millisecond
UNITS = np.random.default_rng(0).integers(2**16, size=(48, 64))
DEPTH = UNITS.astype(np.float32) * np.float32(DEPTH_UNIT)


def observation(time, depth=DEPTH):
    header, origin = convert.to_header(START + time), convert.to_poses(np.eye(4)[None])[0]
    rgb = np.zeros((48, 64, 3), np.uint8)
    info = convert.to_camera_info(Camera(64, 48, 60, 60, 31.5, 23.5, np.eye(4)), header)
    arm = arm_at((0.4 + time / 10, 0, 0.3), START + time)
    return Observation(
        {
            topics.CELL_INFO: CellInfo(scene_camera=origin, wrist_camera=origin),
            topics.SCENE_INFO: info,
            topics.WRIST_INFO: info,
            topics.SCENE_COLOUR: convert.to_image(rgb, header),
            topics.SCENE_DEPTH: convert.to_image(depth, header),
            topics.WRIST_COLOUR: convert.to_image(rgb, convert.to_header(START + time - 0.011)),
            topics.ARM_STATE: convert.to_arm_state(arm),
        }
    )


def keep(root, times, *, end=None, depth=DEPTH, instruction="wipe"):
    kept = []
    with (
        claim_dataset(root),
        closing(EpisodeRecorder(root, instruction, "lab", "gamepad", kept.append)) as recorder,
    ):
        recorder.start()
        for time in times:
            recorder.add(observation(time, depth))
        recorder.keep(START + (end or times[-1]))
    return kept


def test_it_stores_exact_depth_true_times_and_the_waypoint_that_followed(tmp_path):
    times = np.array([0.0, 0.103, 0.198, 0.501, 0.6])
    assert keep(tmp_path, times) == [Kept(index=0, frames=4, dropped_frames=2)]
    episode = Episode(tmp_path, 0)
    assert all(np.array_equal(frame.depth, DEPTH) for frame in episode.scene_frames())
    assert episode.record.capture.started_at == START
    assert episode.record.capture.dropped_frames == 2
    stored = episode.column("observation.times")
    assert stored[:, 1] == pytest.approx(times[:-1], abs=1e-5)
    assert stored[:, 2] == pytest.approx(times[:-1] - 0.011, abs=1e-5)
    assert episode.actions()[0][:, 0, 3] == pytest.approx(0.4 + times[1:] / 10)


@pytest.mark.parametrize("rate", [10, 15, 30])
def test_any_camera_rate_gives_ten_frames_a_second(tmp_path, rate):
    assert keep(tmp_path, np.arange(2 * rate + 1) / rate) == [Kept(0, 20, 0)]


def test_cameras_that_went_silent_count_as_dropped_frames(tmp_path):
    assert keep(tmp_path, [0.0, 0.1], end=3.1) == [Kept(0, 1, 30)]


def test_depth_beyond_sixteen_bits_is_no_reading(tmp_path):
    keep(tmp_path, [0.0, 0.1], depth=np.full_like(DEPTH, 17.0))
    assert not next(Episode(tmp_path, 0).scene_frames()).depth.any()


def test_an_empty_episode_is_not_kept(tmp_path):
    assert keep(tmp_path, [0.0]) == []
    assert episode_indices(tmp_path) == []


def test_a_frame_that_cannot_be_written_ends_the_sitting_and_leaves_nothing(tmp_path):
    with pytest.raises(Exception, match="must all have one size"):
        keep(tmp_path, [0.0, 0.1, 0.2], depth=DEPTH[:24])
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_deleted_episode_is_replaced_and_lerobots_index_stays_true(tmp_path):
    keep(tmp_path, [0.0, 0.1])
    keep(tmp_path, [0.0, 0.1, 0.2], instruction="wave")
    (tmp_path / "meta/leap/episode_000000.json").unlink()
    assert keep(tmp_path, np.arange(4) / 10) == [Kept(0, 3, 0)]
    info = json.loads((tmp_path / "meta/info.json").read_text())
    table = pq.read_table(sorted(tmp_path.glob("data/*/*.parquet")))
    assert table["index"].to_pylist() == list(range(info["total_frames"]))
    assert table["timestamp"].to_pylist() == pytest.approx([0, 0.1, 0.2, 0, 0.1])
    videos = {name for name, feature in info["features"].items() if feature["dtype"] == "video"}
    assert set(table.column_names) == info["features"].keys() - videos
    lines = (tmp_path / "meta/episodes_stats.jsonl").read_text().splitlines()
    assert [json.loads(line)["stats"]["index"]["max"] for line in lines] == [[2], [4]]
    for key in videos:
        video = info["video_path"].format(episode_chunk=0, video_key=key, episode_index=0)
        assert len(list(read_video(tmp_path / video))) == 3


def test_it_refuses_a_foreign_folder_a_second_recorder_and_another_cell(tmp_path):
    keep(tmp_path / "ours", [0.0, 0.1])
    with pytest.raises(InputError, match="neither empty nor a data set"), claim_dataset(tmp_path):
        pass
    with (
        claim_dataset(tmp_path / "ours"),
        pytest.raises(InputError, match="another `leap record`"),
        claim_dataset(tmp_path / "ours"),
    ):
        pass
    require_same_cell(tmp_path / "ours", "lab", observation(0))
    with pytest.raises(InputError, match=r'holds the cell "lab".*this is "annex"'):
        require_same_cell(tmp_path / "ours", "annex", observation(0))
