"""Stands between some topics' publishers and their readers, to delay, drop or change messages."""

import heapq
import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.serialization import deserialize_message

from leap_core.ros import topics
from leap_core.ros.topics import Topic
from leap_tools.client import Client
from leap_tools.graph import NodeSpec

_TAPPED = {
    "primitive_planner": [topics.PROPOSAL],
    "mask_tracker": [topics.MASKS],
    "switch_monitor": [topics.ACTIVE_PRIMITIVE],
    "vla_executor": [topics.CHUNKS],
    "arm": [topics.SCENE_COLOUR, topics.WRIST_COLOUR],
}


def tapped(spec: NodeSpec) -> NodeSpec:
    names = (topic.name for topic in _TAPPED.get(spec.name, ()))
    return replace(spec, remaps={name: f"tapped/{name}" for name in names})


class Relay:
    """It works in a thread of its own. A delay of infinity loses the message."""

    def __init__(self, namespace: str) -> None:
        self.delays: dict[Topic, Callable[[], float]] = {}
        self.changes: dict[Topic, Callable[[Any], object]] = {}
        self._client = Client(namespace)
        self._held: list[tuple[float, int, Any, Any]] = []
        self._order = itertools.count()
        self._over = threading.Event()
        node = self._client.node
        for topic in itertools.chain(*_TAPPED.values()):
            forward = partial(self._forward, topic, node.publisher(topic))
            node.create_subscription(
                topic.type, f"tapped/{topic.name}", forward, topic.qos, raw=True
            )
        self._thread = threading.Thread(
            target=self._client.wait, args=(self._tick, float("inf"), "")
        )
        self._thread.start()

    def mend(self) -> None:
        self.delays, self.changes = {}, {}

    def close(self) -> None:
        self._over.set()
        self._thread.join()
        self._client.__exit__()

    def _forward(self, topic: Topic, publisher: Any, message: Any) -> None:
        if change := self.changes.get(topic):
            change(message := deserialize_message(message, topic.type))
        delay = self.delays.get(topic, float)()
        if delay < float("inf"):
            heapq.heappush(
                self._held, (time.monotonic() + delay, next(self._order), publisher, message)
            )

    def _tick(self) -> bool:
        while self._held and self._held[0][0] <= time.monotonic():
            *_, publisher, message = heapq.heappop(self._held)
            publisher.publish(message)
        return self._over.is_set()
