"""Reads a bag, ours or from `ros2 bag record`, and accounts for what it cannot read."""

import array
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import zstandard
from rclpy.serialization import deserialize_message, serialize_message
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosidl_parser.definition import NamespacedType

from leap_core.failures import InputError
from leap_core.ros import topics
from leap_core.ros.topics import Topic
from leap_tools.bags.contents import FORMAT_VERSION, RECORDED, our_types, stored_name, type_name
from leap_tools.bags.storage import Channel, McapFile, SqliteFile

_STORAGES = (".mcap", ".db3")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no serialised message begins so


class Bag:
    """A bag's folder, a run's folder or one storage file. `remaps` are STORED:=OURS."""

    def __init__(self, path: Path, remaps: Sequence[str] = ()) -> None:
        self.path = path / "bag" if (path / "bag").is_dir() else path
        self._scratch = tempfile.TemporaryDirectory(prefix="leap-")
        self._flaws: dict[str, None] = {}
        self._files = [self._open(file) for file in self._find_files()]
        self.channels = {k: v for file in self._files for k, v in file.channels.items()}
        self.counts = sum((file.counts for file in self._files), Counter())
        if (newest := max(file.format for file in self._files)) > FORMAT_VERSION:
            raise InputError(f"{path} has format {newest}, which a later leap_ros wrote; upgrade")
        self.sources = self._match(remaps)  # the stored name of each of our topics that it has

    @property
    def flaws(self) -> list[str]:
        """Reading may add to them."""
        return [*self._flaws, *(flaw for file in self._files for flaw in file.flaws)]

    def raw(self, *wanted: Topic) -> Iterator[tuple[Topic, float, bytes]]:
        """Each with its time of recording, s, serialised as today's messages are."""
        ours = {self.sources[topic]: topic for topic in wanted if topic in self.sources}
        for name, nanoseconds, data in self.stored(*ours):
            try:
                migrate = _migration(self.channels[name], ours[name].type)
                yield ours[name], nanoseconds / 1e9, migrate(data) if migrate else data
            except Exception:  # noqa: BLE001, PERF203
                self._undecodable(name)

    def stored(self, *names: str) -> Iterator[tuple[str, int, bytes]]:
        for file in self._files:
            for name, nanoseconds, data in file.messages(names):
                try:
                    packed = data.startswith(_ZSTD_MAGIC)
                    yield name, nanoseconds, zstandard.decompress(data) if packed else data
                except zstandard.ZstdError:  # noqa: PERF203
                    self._undecodable(name)

    def messages(self, *wanted: Topic) -> Iterator[tuple[Topic, Any]]:
        for topic, _, data in self.raw(*wanted or RECORDED):
            if message := self.decode(topic, data):
                yield topic, message

    def decode(self, topic: Topic, data: bytes) -> Any:
        """None for damage, which becomes a flaw."""
        try:
            return deserialize_message(data, topic.type)
        except (RuntimeError, MemoryError, ValueError):
            self._undecodable(topic.name)
            return None

    def _undecodable(self, name: str) -> None:
        self._flaws[f"Some messages on {name} cannot be decoded, and are skipped."] = None

    def _find_files(self) -> list[Path]:
        if not self.path.exists():
            raise InputError(f"there is no bag {self.path}")
        listed = list(self.path.iterdir()) if self.path.is_dir() else [self.path]
        plain = {file.with_name(file.name.removesuffix(".zstd")): file for file in sorted(listed)}
        plain |= {file: file for file in listed if file in plain}
        found = [f for name, f in plain.items() if name.suffix in _STORAGES and f.name[0] != "."]
        if not found:
            raise InputError(f"{self.path} is no rosbag2: it has no .mcap or .db3 file")
        if self.path.is_dir() and not (self.path / "metadata.yaml").exists():
            text = (
                "It has no metadata.yaml, which a recorder writes last; the data is read without."
            )
            self._flaws[text] = None
        return sorted(found, key=lambda file: list(map(int, re.findall(r"\d+", file.name))))

    def _open(self, file: Path) -> McapFile | SqliteFile:
        if file.suffix == ".zstd":
            packed, file = file, Path(self._scratch.name, file.stem)
            with packed.open("rb") as source, file.open("wb") as unpacked:
                try:
                    zstandard.ZstdDecompressor().copy_stream(source, unpacked)
                except zstandard.ZstdError as error:
                    self._flaws[f"{packed.name} is damaged: {error}."] = None
        return (
            McapFile(file) if file.suffix == ".mcap" else SqliteFile(file, Path(self._scratch.name))
        )

    def _match(self, remaps: Sequence[str]) -> dict[Topic, str]:
        ours = {stored_name(topic): topic for topic in RECORDED}
        chosen: dict[Topic, str] = {}
        for remap in remaps:
            source, _, target = ("/" + name.strip().lstrip("/") for name in remap.partition(":="))
            if source not in self.channels or target not in ours:
                known = ours if source in self.channels else self.channels
                raise InputError(f"{remap} is not STORED:=OURS; choose among {', '.join(known)}")
            chosen[ours[target]] = source
        state = chosen.get(topics.TASK_STATE)
        ending = stored_name(topics.TASK_STATE)
        graphs = [name.removesuffix(ending) for name in self.counts if name.endswith(ending)]
        if len(graphs) > 1 and not state:
            text = f"choose one, as with --remap {graphs[0]}{ending}:={ending}"
            raise InputError(f"{self.path} holds several graphs; {text}")
        namespace = state.removesuffix(ending) if state else next(iter(graphs), "")
        sources = {}
        for name, topic in ours.items():
            candidates = [chosen[topic]] if topic in chosen else [namespace + name, name]
            if source := next((each for each in candidates if self.counts[each]), ""):
                if (kind := self.channels[source].type) == type_name(topic):
                    sources[topic] = source
                else:
                    text = f"{source} is skipped: it is {kind}, not {type_name(topic)}."
                    self._flaws[text] = None
        return sources


@cache
def _migration(channel: Channel, kind: Any) -> Callable[[bytes], bytes] | None:
    """For a message of ours that was defined otherwise when it was stored: fields go by name."""
    if not channel.definition or not channel.type.startswith("leap_ros/"):
        return None
    then = get_types_from_msg(channel.definition, channel.type)
    if all(our_types().fielddefs.get(name, ((), ()))[1] == then[name][1] for name in then):
        return None
    store = get_typestore(Stores.EMPTY)
    store.register(then)
    return lambda data: serialize_message(
        _filled(kind(), store.deserialize_cdr(data, channel.type))
    )


def _filled(message: Any, old: Any) -> Any:
    for name, slot in zip(message.get_fields_and_field_types(), message.SLOT_TYPES, strict=True):
        value, blank = getattr(old, name, None), getattr(message, name)
        item = getattr(slot, "value_type", None)
        if value is None:
            continue
        if isinstance(slot, NamespacedType):
            value = _filled(blank, value)
        elif isinstance(item, NamespacedType):
            kind = getattr(import_module(".".join(item.namespaces)), item.name)
            value = [_filled(kind(), each) for each in value]
        elif isinstance(blank, array.array):
            value = array.array(blank.typecode, np.asarray(value, blank.typecode).tobytes())
        elif isinstance(blank, list):
            value = np.asarray(value).tolist()
        setattr(message, name, value)
    return message
