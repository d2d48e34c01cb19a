"""Writes a rosbag2 folder: one MCAP file with the message definitions inside."""

import os
from collections import Counter
from pathlib import Path

import yaml
from mcap.writer import CompressionType, Writer

from leap_core.files import write_text
from leap_core.ros import topics
from leap_core.ros.topics import Topic
from leap_tools.bags.contents import (
    FORMAT_VERSION,
    PICTURES,
    RECORDED,
    definition,
    stored_name,
    type_name,
)

_FLUSH_PERIOD = 0.5e9  # ns: the most that a killed process loses


class BagWriter:
    """Topics are stored without a namespace. An existing bag is never written over."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self._name = f"{path.name}.mcap"
        self._file = (path / self._name).open("xb")
        # Zstandard would save a third of the room, but falls seconds behind on a busy machine.
        self._mcap = mcap = Writer(self._file, compression=CompressionType.LZ4)
        mcap.start("ros2")
        mcap.add_metadata("leap_ros", {"format": str(FORMAT_VERSION)})
        schemas = {
            name: mcap.register_schema(name, "ros2msg", definition(name).encode())
            for name in dict.fromkeys(map(type_name, RECORDED))
        }
        self._channels = {
            topic: mcap.register_channel(
                stored_name(topic), "cdr", schemas[type_name(topic)], {"offered_qos_profiles": ""}
            )
            for topic in RECORDED
        }
        self._counts: Counter[Topic] = Counter()
        self._first = self._last = self._flushed_at = 0

    def write(self, topic: Topic, nanoseconds: int, data: bytes) -> None:
        self._last = now = max(nanoseconds, self._last)  # the wall clock may be set back
        self._first = self._first or now
        # A lossless picture has a chunk to itself, which a reader of the rest can skip.
        if topic in PICTURES:
            self._mcap.flush()
        self._mcap.add_message(self._channels[topic], now, data, now)
        self._counts[topic] += 1
        begins = topic is topics.TASK_STATE and self._counts[topic] == 1
        if begins or topic in PICTURES or now - self._flushed_at > _FLUSH_PERIOD:
            self._mcap.flush()
            self._flushed_at = now

    def close(self) -> None:
        """`metadata.yaml` comes last, so a bag that has it is whole."""
        with self._file:
            self._mcap.finish()
            self._file.flush()
            os.fsync(self._file.fileno())
        write_text(self.path / "metadata.yaml", yaml.safe_dump(self._metadata(), sort_keys=False))

    def _metadata(self) -> dict[str, object]:
        """In version 5, the newest that Humble reads."""

        def extent() -> dict[str, object]:
            return {
                "starting_time": {"nanoseconds_since_epoch": self._first},
                "duration": {"nanoseconds": self._last - self._first},
                "message_count": self._counts.total(),
            }

        listed = [
            {
                "topic_metadata": {
                    "name": stored_name(topic),
                    "type": type_name(topic),
                    "serialization_format": "cdr",
                    "offered_qos_profiles": "",
                },
                "message_count": self._counts[topic],
            }
            for topic in RECORDED
        ]
        information = {"version": 5, "storage_identifier": "mcap"} | extent()
        information |= {
            "topics_with_message_count": listed,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._name],
            "files": [{"path": self._name} | extent()],
        }
        return {"rosbag2_bagfile_information": information}
