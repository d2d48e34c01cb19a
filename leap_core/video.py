"""Video files: H.264 for colour, and lossless FFV1 for 16-bit depth."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
from numpy.typing import NDArray

_FOR_TRAINING = {"preset": "ultrafast", "crf": "18", "g": "20"}
_FOR_VIEWING = {"preset": "veryfast", "crf": "25"}
_WORTH_SEEKING = 2.0  # s


class VideoWriter:
    """Takes its size, and whether it is colour or depth, from the first picture."""

    def __init__(self, path: Path, fps: int, *, small: bool = False) -> None:
        path.touch()  # a video without pictures is an empty file
        self._quality = _FOR_VIEWING if small else _FOR_TRAINING
        self._container = av.open(str(path), "w")
        self._fps = fps
        self._stream: av.VideoStream | None = None

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, *_: object) -> None:
        if self._stream is not None:
            self._container.mux(self._stream.encode())
        self._container.close()

    def add(self, picture: NDArray[Any]) -> None:
        colour = picture.ndim == 3
        if self._stream is None:
            options = dict(self._quality) if colour else {}
            stream = self._container.add_stream("libx264" if colour else "ffv1", self._fps, options)
            self._stream = stream
            codec = self._stream.codec_context
            codec.height, codec.width = picture.shape[:2]
            codec.pix_fmt = "yuv420p" if colour else "gray16le"
        frame = av.VideoFrame.from_ndarray(picture, "rgb24" if colour else "gray16le")
        self._container.mux(self._stream.encode(frame))


def read_video(path: Path, layout: str = "rgb24") -> Iterator[NDArray[Any]]:
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format=layout)


def read_video_at(path: Path, times: Iterable[float]) -> Iterator[NDArray[Any]]:
    """The colour picture nearest to each of some rising times, s. The others are not converted."""

    def after(frame: av.VideoFrame, time: float) -> float:
        if frame.time is None:
            raise ValueError(f"{path} has no timestamps")
        return frame.time - time

    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        period = 1 / float(stream.average_rate or 1)
        frames, shown, upcoming = container.decode(stream), None, None
        for time in times:
            if shown is None or after(shown, time) < -_WORTH_SEEKING:
                container.seek(int(time * av.time_base))  # to the keyframe before
                frames = container.decode(stream)
                shown = upcoming = next(frames, None)
            while shown and upcoming and abs(after(upcoming, time)) <= abs(after(shown, time)):
                shown, upcoming = upcoming, next(frames, None)
            if shown is None or abs(after(shown, time)) > 1.5 * period:
                raise ValueError(f"{path} has no picture at {time:.2f} s")
            yield shown.to_ndarray(format="rgb24")
