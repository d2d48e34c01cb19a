"""rosbag2 files: which topics a task's bag holds, and how it is written and read."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from leap_core.ros import frames, topics
from leap_core.ros.topics import Topic
from leap_core.share import PACKAGE, share_path

FORMAT_VERSION = "1"
RECORDED = (
    *frames.TOPICS,
    topics.PLAN_REQUEST,
    topics.BLUEPRINT,
    topics.PROPOSAL,
    topics.PLAN,
    topics.RULES_DIGEST,
    topics.MASKS,
    topics.ACTIVE_PRIMITIVE,
    topics.CHUNKS,
    topics.TASK_STATE,
    topics.TASK_EVENTS,
)


@cache
def _types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    definitions = {}
    for path in share_path("msg").glob("*.msg"):
        definitions.update(get_types_from_msg(path.read_text(), f"{PACKAGE}/msg/{path.stem}"))
    store.register(definitions)
    return store


class BagWriter:
    """MCAP with the message definitions inside. Topics are stored without a namespace."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.set_custom_data("leap_ros_format", FORMAT_VERSION)
        self._writer.open()
        self._connections: dict[Topic, Connection] = {}
        for topic in RECORDED:
            kind = f"{topic.type.__module__.split('.')[0]}/msg/{topic.type.__name__}"
            connection = self._writer.add_connection(f"/{topic.name}", kind, typestore=_types())
            self._connections[topic] = connection

    def write(self, topic: Topic, nanoseconds: int, data: bytes) -> None:
        self._writer.write(self._connections[topic], nanoseconds, data)

    def close(self) -> None:
        self._writer.close()


def read_bag(path: Path) -> Iterator[tuple[Topic, Any]]:
    known = {f"/{topic.name}": topic for topic in RECORDED}
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            if connection.topic in known:
                yield known[connection.topic], reader.deserialize(data, connection.msgtype)
