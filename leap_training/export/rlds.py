"""RLDS as tensorflow-datasets stores it. A TFRecord needs too little to bring TensorFlow in."""

import json
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import google_crc32c

from leap_core.contract import Contract
from leap_training.export.clips import Clip, shards

NAME = "leap_primitives"  # without "libero", "aloha" or "bridge", which OFT takes as switches
_VERSION = "1.0.0"
_CAMERAS = {"scene": "image", "wrist": "wrist_image"}
_CLASSES = "tensorflow_datasets.core.features"


def write_rlds(root: Path, clips: Iterable[Clip], contract: Contract) -> None:
    folder = root / NAME / _VERSION
    folder.mkdir(parents=True)
    lengths, size, features = [], 0, {}
    for number, shard in enumerate(shards(clips)):
        with (folder / str(number)).open("wb") as file:
            size += sum(file.write(_record(_example(clip))) for clip in shard)
        lengths.append(str(len(shard)))
        features = _features(shard[0], contract.image_size)
    for number in range(len(lengths)):
        name = f"{NAME}-train.tfrecord-{number:05d}-of-{len(lengths):05d}"
        (folder / str(number)).rename(folder / name)
    split = {
        "name": "train",
        "shardLengths": lengths,
        "numBytes": str(size),
        "filepathTemplate": "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}",
    }
    info = {"name": NAME, "version": _VERSION, "fileFormat": "tfrecord", "splits": [split]}
    (folder / "dataset_info.json").write_text(json.dumps(info, indent=2))
    (folder / "features.json").write_text(json.dumps(features, indent=2))


def _features(clip: Clip, side: int) -> dict[str, Any]:
    def feature(key: str, name: str, **content: Any) -> dict[str, Any]:
        return {"pythonClassName": f"{_CLASSES}.{name}", key: content}

    def group(**features: Any) -> dict[str, Any]:
        return feature("featuresDict", "features_dict.FeaturesDict", features=features)

    def tensor(dtype: str, *shape: int) -> dict[str, Any]:
        return feature("tensor", "tensor_feature.Tensor", dtype=dtype, shape={"dimensions": shape})

    shape = {"dimensions": [side, side, 3]}
    png = feature("image", "image_feature.Image", shape=shape, dtype="uint8", encodingFormat="png")
    observation = {_CAMERAS[camera]: png for camera in clip.pictures}
    if "state" in clip.numbers:
        observation["state"] = tensor("float32", clip.numbers["state"].shape[1])
    step = group(
        observation=group(**observation),
        action=tensor("float32", 7),
        language_instruction=feature("text", "text_feature.Text"),
        **dict.fromkeys(("is_first", "is_last", "is_terminal"), tensor("bool")),
    )
    return group(
        steps=feature("sequence", "dataset_feature.Dataset", feature=step, length="-1"),
        episode_metadata=group(source_episode=tensor("int64")),
    )


def _example(clip: Clip) -> bytes:
    """A tf.train.Example, in which each of the steps' features is one flat list."""
    last = _integers(index == len(clip) - 1 for index in range(len(clip)))
    lists = {
        "episode_metadata/source_episode": _integers([clip.source_episode]),
        "steps/language_instruction": _strings([clip.prompt.encode()] * len(clip)),
        "steps/is_first": _integers(index == 0 for index in range(len(clip))),
        "steps/is_last": last,
        "steps/is_terminal": last,
    }
    for camera, pngs in clip.pictures.items():
        lists[f"steps/observation/{_CAMERAS[camera]}"] = _strings(pngs)
    for name, rows in clip.numbers.items():
        key = "steps/action" if name == "actions" else "steps/observation/state"
        lists[key] = _field(2, _field(1, rows.astype("<f4").tobytes()))
    entries = (_field(1, _field(1, key.encode()) + _field(2, item)) for key, item in lists.items())
    return _field(1, b"".join(entries))


def _strings(values: Iterable[bytes]) -> bytes:
    return _field(1, b"".join(_field(1, value) for value in values))


def _integers(values: Iterable[int]) -> bytes:
    return _field(3, _field(1, b"".join(map(_varint, values))))


def _field(number: int, payload: bytes) -> bytes:
    """A length-delimited protobuf field."""
    return _varint(number << 3 | 2) + _varint(len(payload)) + payload


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _record(data: bytes) -> bytes:
    def checked(part: bytes) -> bytes:
        crc = google_crc32c.value(part)
        return part + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

    return checked(struct.pack("<Q", len(data))) + checked(data)
