"""`leap bench first-frame`: what `blueprint-data` decodes, beside a whole video like AgiBot's."""

import tempfile
import time
import timeit
from pathlib import Path

import av
import cv2
import numpy as np

from leap_core.video import read_video
from leap_training.blueprint_sources.agibot import first_frame

_WIDTH, _HEIGHT, _FPS, _FRAMES = 640, 480, 30, 300


def measure() -> dict[str, float]:
    """Processor time, so that a decoder's threads count."""
    with tempfile.TemporaryDirectory(prefix="leap-") as folder:
        path = Path(folder, "head_color.mp4")
        _write_panning_texture(path)
        ways = {
            "ours_ms": (lambda: first_frame(str(path)), 40),
            "stock_first_frame_ms": (lambda: next(read_video(path)), 40),
            "whole_video_ms": (lambda: sum(1 for _ in read_video(path)), 3),
        }
        result = {
            name: 1000 * timeit.timeit(read, timer=time.process_time, number=runs) / runs
            for name, (read, runs) in ways.items()
        }
    result["speedup"] = result["whole_video_ms"] / result["ours_ms"]
    return {name: round(value, 1) for name, value in result.items()}


def _write_panning_texture(path: Path) -> None:
    coarse = np.random.default_rng(0).integers(0, 256, (30, 60, 3), np.uint8)
    texture = cv2.resize(coarse, (_WIDTH + _FRAMES, _HEIGHT), interpolation=cv2.INTER_CUBIC)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libsvtav1", _FPS, {"preset": "11", "crf": "30"})
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = _WIDTH, _HEIGHT
        for left in range(_FRAMES):
            view = np.asarray(texture[:, left : left + _WIDTH], np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(view, "rgb24")))
        container.mux(stream.encode())
