"""`leap track`, and the benchmark's method."""

import json
import os

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from typer.testing import CliRunner

from leap_core.failures import InputError
from leap_core.video import VideoWriter
from leap_tools.benchmarks import run_benchmark
from leap_tools.benchmarks.cutie import moving_discs
from leap_tools.benchmarks.tracker import iou
from leap_tools.cli import app
from leap_tools.track_files import MaskFile, read_frames
from mask_tracker.video_tracker import VideoTracker

COLOURS = np.array([(0, 0, 0), (230, 30, 30), (30, 30, 230)], np.uint8)
PICTURES = [views[0].rgb for views in moving_discs(128, 14)]


def discs(rgb):
    return np.array([(rgb == colour).all(axis=-1) for colour in COLOURS[1:]])


LABELS = np.tensordot((1, 2), discs(PICTURES[0]), 1).astype(np.uint8)


def with_palette(labels, colours):
    image = Image.fromarray(labels)
    image.putpalette(colours.ravel().tolist())
    return image


class ByColour:
    def start(self, cameras, objects):
        pass

    def step(self, views):
        return [discs(view.rgb) for view in views]


def track(folder, source="frames", mask="first.png", out="out"):
    paths = [str(folder / source), "--mask", str(folder / mask), "--out", str(folder / out)]
    arguments = ["track", *paths, "--size", "128", "--json"]
    return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "frames").mkdir()
    for index, rgb in enumerate(PICTURES):
        Image.fromarray(rgb).save(tmp_path / f"frames/f{index}.png")
    with_palette(LABELS, COLOURS).save(tmp_path / "first.png")
    return tmp_path


@pytest.mark.parametrize(("source", "name"), [("frames", "f{}.png"), ("clip.mp4", "{:05}.png")])
def test_two_objects_are_followed_through_frames_and_video(folder, source, name):
    with VideoWriter(folder / "clip.mp4", 10) as video:
        for rgb in PICTURES:
            video.add(rgb)
    result = track(folder, source)
    assert (result["frames"], result["objects"]) == (14, 2)
    assert 1 < result["keyframes"] < 5
    assert len(list((folder / "out").iterdir())) == 14
    for index, rgb in enumerate(PICTURES):
        assert iou(MaskFile(folder / "out" / name.format(index)).masks, discs(rgb)).min() > 0.8


@pytest.mark.parametrize(
    "image",
    [
        with_palette(LABELS, COLOURS),
        with_palette(2 - LABELS, COLOURS[::-1]),
        Image.fromarray(100 * LABELS),
        Image.fromarray(1000 * LABELS.astype(np.uint16)),
        Image.fromarray(COLOURS[LABELS]),
        Image.fromarray(np.array([(9, 9, 9, 0), (255, 0, 0, 255), (0, 9, 0, 255)], "u1")[LABELS]),
    ],
    ids=["palette", "black last", "grey", "16 bits", "colour", "transparent"],
)
def test_masks_are_read_and_written_in_their_own_encoding(tmp_path, image):
    image.save(tmp_path / "in.png")
    first = MaskFile(tmp_path / "in.png")
    assert {mask.tobytes() for mask in first.masks} == {m.tobytes() for m in discs(PICTURES[0])}
    first.write(tmp_path / "out.png", first.masks)
    assert np.array_equal(MaskFile(tmp_path / "out.png").masks, first.masks)
    if image.mode != "RGBA":
        assert np.array_equal(Image.open(tmp_path / "out.png"), image)


def test_frames_come_in_natural_order_without_the_mask(folder):
    mask = (folder / "first.png").rename(folder / "frames/first.png")
    (folder / "frames/notes.txt").touch()
    names = [name for name, _ in read_frames(folder / "frames", skip=mask)]
    assert names == [f"f{index}" for index in range(14)]


def test_a_frame_is_read_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 3  # upside down
    Image.fromarray(PICTURES[0][::-1, ::-1]).save(tmp_path / "0.png", exif=exif)
    assert np.array_equal(next(read_frames(tmp_path))[1], PICTURES[0])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"source": "absent"}, "no video or folder"),
        ({"source": "empty"}, "holds no pictures"),
        ({"source": "text.mp4"}, "cannot be read as video"),
        ({"mask": "text.mp4"}, "cannot be read as a picture"),
        ({"mask": "small.png"}, "frame f0 is 128×128, but .* is 64×128"),
        ({"mask": "black.png"}, "marks no object"),
        ({"mask": "frames/f0.png"}, "at most 16 objects"),
        ({"out": "frames"}, "must not be"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(folder, options, words):
    (folder / "empty").mkdir()
    (folder / "text.mp4").write_text("no video")
    Image.fromarray(LABELS[:, :64]).save(folder / "small.png")
    Image.fromarray(0 * LABELS).save(folder / "black.png")
    with pytest.raises(InputError, match=words):
        track(folder, **options)
    assert not (folder / "out").exists()


def test_a_keyframe_comes_as_soon_as_an_object_is_covered():
    large = [cv2.resize(rgb, (768, 768), interpolation=cv2.INTER_NEAREST) for rgb in PICTURES[:2]]
    tracker = VideoTracker(ByColour(), large[0], discs(large[0]))
    assert iou(tracker.step(large[1]), discs(large[1])).min() > 0.95
    assert tracker.keyframes == 1
    covered = large[1].copy()
    covered[discs(covered)[0]] = 200
    assert not tracker.step(covered)[0].any()
    assert tracker.keyframes == 2
    assert [tracker.step(large[1])[0].any() for _ in range(3)] == [False, False, True]


def test_absence_earns_no_score_and_a_false_mask_costs():
    some, none = np.eye(4, dtype=bool), np.zeros((4, 4), bool)
    scores = iou(np.array([some, some, none]), np.array([some, none, none]))
    np.testing.assert_array_equal(scores, [1, 0, np.nan])


@pytest.mark.slow
def test_keyframes_lose_little_on_simulated_episodes():
    result = run_benchmark("tracker", part="episodes")
    assert result["iou"] >= 0.85
    assert result["iou_loss"] <= 0.02
    assert result["keyframes"] < result["frames"] / 10


@pytest.mark.slow
@pytest.mark.skipif("LEAP_TEST_DATA" not in os.environ, reason="needs LEAP_TEST_DATA")
def test_keyframes_lose_little_on_real_video():
    video = run_benchmark("tracker", part="video")["video"]
    assert video["iou_loss"] < 0.05
    assert video["keyframes"] < video["frames"]
