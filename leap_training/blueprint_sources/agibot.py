"""AgiBot World's episodes, unpacked or still in the tar files in which they are published."""

import tarfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import av
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from leap_core.arrays import Rgb
from leap_core.failures import InputError
from leap_core.files import describe
from leap_training.blueprint_sources.collection import Recorded, Skipped
from leap_training.user_files import read_json

_VIDEO = "videos/head_color.mp4"

_Packed = tuple[Path, tarfile.TarInfo]


class _Action(BaseModel):
    start_frame: int
    action_text: str


class _Labels(BaseModel):
    action_config: list[_Action]


class _Episode(BaseModel):
    episode_id: int
    task_name: str
    label_info: _Labels = Field(validation_alias=AliasChoices("label_info", "lable_info"))


def agibot_episodes(root: Path) -> Iterator[Recorded | Skipped]:
    """Holds one task's labels at a time."""
    files = sorted(root.glob("task_info/task_*.json"))
    if not files:
        raise InputError(f"{root} has no task_info/task_<id>.json; give AgiBot World's top folder")
    return (episode for path in files for episode in _task_episodes(root, path))


def first_frame(video: str | IO[bytes]) -> Rgb:
    """Decodes the first packet alone: past a damaged one, a decoder would offer a later frame."""
    try:
        with av.open(video, "r", format="mp4") as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_count = 1
            stream.codec_context.options = {"err_detect": "explode"}
            packet = next(container.demux(stream))
            frame = (stream.decode(packet) or stream.decode(None))[0]
            if packet.is_corrupt or frame.is_corrupt:
                raise InputError("its video's first frame is damaged")
            picture: Rgb = frame.to_ndarray(format="rgb24").astype("uint8", copy=False)
            return picture
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"its video is corrupt: {error}") from error
    except (IndexError, StopIteration, AttributeError) as error:  # no stream, frame or codec
        raise InputError("its video is corrupt: there is no first frame") from error


def _task_episodes(root: Path, labels: Path) -> Iterator[Recorded | Skipped]:
    folder = root / "observations" / labels.stem.removeprefix("task_")
    if not folder.is_dir():  # most users download a few tasks
        yield Skipped(str(labels), f"there is no {folder}")
        return
    try:
        entries = read_json(labels, list[Any])
    except InputError as error:
        yield Skipped(str(labels), str(error))
        return
    packed: dict[str, _Packed] = {}
    for path in sorted(folder.glob("*.tar")):
        try:
            packed.update(_packed_videos(path))
        except (OSError, tarfile.TarError) as error:  # noqa: PERF203
            yield Skipped(str(path), f"it cannot be read to its end: {error}")
    for number, entry in enumerate(entries, start=1):
        try:
            episode = _Episode.model_validate(entry)
        except ValidationError as error:
            yield Skipped(f"{labels}, entry {number}", describe(error))
            continue
        actions = sorted(episode.label_info.action_config, key=lambda action: action.start_frame)
        own = folder / str(episode.episode_id)
        read = partial(_read, own / _VIDEO, packed.get(own.name))
        yield Recorded(str(own), episode.task_name, [a.action_text for a in actions], read)


def _packed_videos(path: Path) -> Iterator[tuple[str, _Packed]]:
    with tarfile.open(path, "r:") as archive:
        for member in archive:
            if member.isfile() and member.name.endswith(f"/{_VIDEO}"):
                yield member.name.split("/")[-3], (path, member)


def _read(unpacked: Path, packed: _Packed | None) -> Rgb:
    if unpacked.is_file():
        return first_frame(str(unpacked.absolute()))
    if packed is None:
        raise InputError(f"it has no {_VIDEO}")
    path, member = packed
    try:
        with tarfile.open(path, "r:") as archive:
            video = archive.extractfile(member)
            assert video is not None  # it is a plain file
            return first_frame(video)
    except (OSError, tarfile.TarError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
