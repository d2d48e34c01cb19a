"""What one replayed node has for the rest of the graph."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from leap_core.ros import convert, frames, topics
from leap_core.ros.topics import Topic
from leap_ros.msg import TaskEvent
from leap_tools.client import STARTUP_TIMEOUT, Client

_PATIENCE = 150.0  # s for one answer
_PLANNED = (topics.TASK_STATE, topics.PLAN)
# What each hears, and what it says.
_TOPICS = {
    "blueprint_planner": ([topics.PLAN_REQUEST], topics.BLUEPRINT),
    "primitive_planner": ([topics.PLAN_REQUEST, topics.BLUEPRINT], topics.PROPOSAL),
    "mask_tracker": ([*_PLANNED, topics.TASK_EVENTS, *frames.TOPICS], topics.MASKS),
    "visual_planner": ([*_PLANNED, topics.MASKS, *frames.TOPICS], topics.ROUTES),
    "switch_monitor": ([*_PLANNED, topics.MASKS], topics.ACTIVE_PRIMITIVE),
    "vla_executor": (
        [
            *_PLANNED,
            topics.PLAN_REQUEST,
            topics.ROUTES,
            topics.MASKS,
            topics.ACTIVE_PRIMITIVE,
            *frames.TOPICS,
        ],
        topics.CHUNKS,
    ),
}


class StandIn:
    def __init__(self, client: Client, name: str) -> None:
        self._client, self.name = client, name
        heard, self._output = _TOPICS[name]
        self._publishers = {topic: client.node.publisher(self._own(topic)) for topic in heard}
        self._received: dict[Topic, list[Any]] = defaultdict(list)
        for topic in (topics.CONFIG, topics.TASK_EVENTS, self._output):
            client.node.subscribe(self._own(topic), self._received[topic].append)

    @property
    def config(self) -> Any:
        return self._received[topics.CONFIG][-1]

    def hears(self, topic: Topic) -> bool:
        publisher = self._publishers.get(topic)
        # The stand-in itself listens to the events.
        return bool(
            publisher and publisher.get_subscription_count() > (topic is topics.TASK_EVENTS)
        )

    def wait_until_ready(self) -> None:
        """A node's first heartbeat comes once it has all its subscriptions."""
        beats, status = [], f"{self.name}/{self.name}"

        def ready() -> bool:
            if status in self._client.statuses:
                beats.append(self._client.statuses.pop(status))
            return len(beats) > 1 and bool(self._received[topics.CONFIG])

        self._client.wait(ready, STARTUP_TIMEOUT, self.name)

    def wait_for_reader(self, topic: Topic) -> None:
        self._client.wait(lambda: self.hears(topic), STARTUP_TIMEOUT, self.name)

    def send(self, topic: Topic, message: Any) -> None:
        if topic in self._publishers:
            self._publishers[topic].publish(message)

    def events(self, attempt: str) -> list[Any]:
        own = (e for e in self._received[topics.TASK_EVENTS] if e.source == self.name)
        return [event for event in own if event.task_id == attempt]

    def passes(self, attempt: str) -> bool:
        """Its word on the plan."""
        self._client.wait(lambda: self.events(attempt), _PATIENCE, self.name)
        return bool(self.events(attempt)[0].kind == TaskEvent.PLAN_CHECKED)

    def answer_for(self, attempt: str) -> Any:
        """None if it fails instead."""
        return self._answer(lambda message: message.task_id == attempt, attempt)

    def answer_at(self, *stamps: float) -> Any:
        return self._answer(lambda message: convert.seconds(message.header.stamp) in stamps)

    def _answer(self, wanted: Callable[[Any], bool], unless_fails: str = "") -> Any:
        said = self._received[self._output]

        def over() -> bool:
            failed = unless_fails and any(e.failure.code for e in self.events(unless_fails))
            return bool(failed) or any(map(wanted, said))

        self._client.wait(over, _PATIENCE, f"an answer from {self.name}")
        found = next(filter(wanted, said), None)
        said.clear()
        return found

    def _own(self, topic: Topic) -> Topic:
        return replace(topic, name=f"{self.name}/{topic.name}")
