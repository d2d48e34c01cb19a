"""Reads what can be read of one MCAP or sqlite3 file, however its writer ended.

The libraries' own readers need a whole file, or else unpack every chunk of it.
"""

import os
import shutil
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.stream_reader import breakup_chunk
from mcap.writer import MCAP0_MAGIC

_HEADER = struct.Struct("<BQ")
_LARGEST_CHUNK = 1 << 30  # bytes

Stored = tuple[str, int, bytes]  # topic, time of recording in ns, serialised message


@dataclass(frozen=True)
class Channel:
    type: str
    definition: str = ""


class McapFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.channels: dict[str, Channel] = {}
        self.counts: Counter[str] = Counter()
        self.format = 0  # ours, if we wrote it
        self.flaws: dict[str, None] = {}
        self._schemas: dict[int, Channel] = {}
        self._topics: dict[int, str] = {}
        self._places: list[tuple[int, frozenset[int]]] = []  # of records, with their channels
        with path.open("rb") as file:
            if file.read(len(MCAP0_MAGIC)) == MCAP0_MAGIC:
                self._survey(file)
            else:
                self.flaws[f"{path.name} is empty, or no MCAP file."] = None

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        wanted = {number for number, topic in self._topics.items() if topic in topics}
        with self.path.open("rb") as file:
            for place, channels in self._places:
                for message in self._open(file, place) if channels & wanted else ():
                    if message.channel_id in wanted:
                        yield self._topics[message.channel_id], message.log_time, message.data

    def _survey(self, file: BinaryIO) -> None:
        """A chunk's index says what it holds, so it is unpacked only for a channel that is new."""
        groups: list[tuple[int, Counter[int]]] = []
        for opcode, place, length in self._walk(file):
            if opcode == Opcode.MESSAGE_INDEX and groups and length >= 6:
                channel, size = struct.unpack("<HI", file.read(6))
                groups[-1][1][channel] += size // 16
            elif opcode in (Opcode.CHUNK, Opcode.MESSAGE):
                groups.append((place, Counter()))
            elif opcode in (Opcode.SCHEMA, Opcode.CHANNEL, Opcode.METADATA):
                self._open(file, place)
        counts: Counter[int] = Counter()
        for place, held in groups:
            unknown = not +held or held.keys() - self._topics.keys()
            found = Counter(m.channel_id for m in self._open(file, place)) if unknown else +held
            self._places.append((place, frozenset(found)))
            counts.update(found)
        for number, topic in self._topics.items():
            self.counts[topic] += counts[number]

    def _walk(self, file: BinaryIO) -> Iterator[tuple[int, int, int]]:
        place, size = file.tell(), self.path.stat().st_size
        while place + _HEADER.size <= size:
            file.seek(place)
            opcode, length = _HEADER.unpack(file.read(_HEADER.size))
            if not opcode or place + _HEADER.size + length > size:
                break
            if opcode == Opcode.FOOTER:
                return
            yield opcode, place, length
            place += _HEADER.size + length
        text = f"{self.path.name} is cut short: its first {place:,} of {size:,} bytes can be read."
        self.flaws[text] = None

    def _open(self, file: BinaryIO, place: int) -> list[records.Message]:
        file.seek(place)
        opcode, length = _HEADER.unpack(file.read(_HEADER.size))
        try:
            found = _parse(opcode, file.read(min(length, _LARGEST_CHUNK)))
            for record in found:
                self._learn(record)
        except Exception:  # noqa: BLE001  damage raises anything, in any of three libraries
            self.flaws[f"{self.path.name} is damaged at byte {place:,}; a part is skipped."] = None
            return []
        return [record for record in found if isinstance(record, records.Message)]

    def _learn(self, record: records.McapRecord) -> None:
        if isinstance(record, records.Schema):
            text = record.data.decode() if record.encoding == "ros2msg" else ""
            self._schemas[record.id] = Channel(record.name, text)
        elif isinstance(record, records.Channel):
            self._topics[record.id] = record.topic
            self.channels[record.topic] = self._schemas.get(record.schema_id, Channel("unknown"))
        elif isinstance(record, records.Metadata) and record.name == "leap_ros":
            self.format = int(record.metadata["format"])


def _parse(opcode: int, data: bytes) -> list[records.McapRecord]:
    stream = ReadDataStream(BytesIO(data))
    if opcode == Opcode.MESSAGE:
        return [records.Message.read(stream, len(data))]
    if opcode == Opcode.SCHEMA:
        return [records.Schema.read(stream)]
    if opcode != Opcode.CHUNK:
        return [(records.Channel if opcode == Opcode.CHANNEL else records.Metadata).read(stream)]
    chunk = records.Chunk.read(stream)
    if chunk.uncompressed_size > _LARGEST_CHUNK:
        raise ValueError
    return breakup_chunk(chunk, validate_crc=True)


class SqliteFile:
    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        self.format = 0
        self.flaws: dict[str, None] = {}
        self._readable = self._whole_pages(scratch)
        listed = list(self._rows("SELECT id, name, type FROM topics"))
        tables = {name for (name,) in self._rows("SELECT name FROM sqlite_master")}
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        known = "message_definitions" in tables
        definitions = dict(self._rows(f"{query} WHERE encoding = 'ros2msg'") if known else ())
        self._topics = {number: name for number, name, _ in listed}
        self.channels = {name: Channel(kind, definitions.get(kind, "")) for _, name, kind in listed}
        numbers = self._rows("SELECT topic_id FROM messages ORDER BY id")
        self.counts = Counter(self._topics[n] for (n,) in numbers if n in self._topics)

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        wanted = ", ".join(f"{number:d}" for number, name in self._topics.items() if name in topics)
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({wanted})"
        for number, time, data in self._rows(f"{query} ORDER BY id"):
            yield self._topics[number], time, data

    def _whole_pages(self, scratch: Path) -> Path:
        """SQLite would fill a page that is cut short with zeros, and read those as messages."""
        with self.path.open("rb") as file:
            page = int.from_bytes(file.read(18)[16:], "big")
        size, page = self.path.stat().st_size, page if page >= 512 else 1 << 16
        if size and not size % page:
            return self.path
        self.flaws[f"{self.path.name} is cut short, at {size:,} bytes."] = None
        copy = shutil.copyfile(self.path, scratch / f"whole-{self.path.name}")
        os.truncate(copy, size - size % page)
        return copy

    def _rows(self, query: str) -> Iterator[Any]:
        # A killed recorder may have left its last messages in the write-ahead log.
        logged = Path(f"{self._readable}-wal").exists()
        address = f"{self._readable.resolve().as_uri()}?{'mode=ro' if logged else 'immutable=1'}"
        try:
            with closing(sqlite3.connect(address, uri=True)) as database:
                database.execute("PRAGMA writable_schema = ON")  # or a short file is refused whole
                yield from database.execute(query)
        except sqlite3.Error as error:
            self.flaws[f"{self.path.name} is cut short or damaged: {error}."] = None
