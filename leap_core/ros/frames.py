"""Pairs the two cameras' pictures with each other and with the arm's state when they were taken."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from leap_core.failures import FailureCode, TaskError
from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode
from leap_core.ros.topics import Topic
from leap_core.values import ArmState, Frame

# Each stream, how many messages of it are kept, and how far from the colour frame one may be (s).
_STREAMS = {
    topics.SCENE_COLOUR: (4, 0.0),
    topics.SCENE_DEPTH: (4, 0.02),
    topics.WRIST_COLOUR: (4, 0.06),
    topics.ARM_STATE: (100, 0.03),
}
_CONSTANTS = (topics.SCENE_INFO, topics.WRIST_INFO, topics.CELL_INFO)
# A node takes what is waiting in this order, so a colour frame finds its newest companions.
TOPICS = (*_CONSTANTS, *reversed(_STREAMS))


@dataclass(frozen=True)
class Observation:
    """The messages of one moment. They are decoded only when asked for."""

    messages: dict[Topic, Any]

    @property
    def header(self) -> Any:
        return self.messages[topics.SCENE_COLOUR].header

    def stamps(self, *streams: Topic) -> dict[Topic, Any]:
        return {topic: self.messages[topic].header.stamp for topic in streams}

    @cached_property
    def arm(self) -> ArmState:
        return convert.from_arm_state(self.messages[topics.ARM_STATE])

    @cached_property
    def scene(self) -> Frame:
        pose = convert.from_poses([self.messages[topics.CELL_INFO].scene_camera])[0]
        depth = convert.from_depth(self.messages[topics.SCENE_DEPTH])
        return self._frame(topics.SCENE_COLOUR, topics.SCENE_INFO, pose, depth)

    @cached_property
    def wrist(self) -> Frame:
        mount = convert.from_poses([self.messages[topics.CELL_INFO].wrist_camera])[0]
        return self._frame(topics.WRIST_COLOUR, topics.WRIST_INFO, self.arm.tool @ mount, None)

    def _frame(self, colour: Topic, info: Topic, pose: Any, depth: Any) -> Frame:
        image = self.messages[colour]
        camera = convert.from_camera_info(self.messages[info], pose)
        sizes = {(image.height, image.width), (camera.height, camera.width)}
        if len(sizes | ({depth.shape} if depth is not None else set())) > 1:
            text = f"{colour.name}, its depth and its camera_info must all have one size."
            raise TaskError(FailureCode.HARDWARE_FAULT, text)
        return Frame(convert.seconds(image.header.stamp), camera, convert.from_colour(image), depth)


class Synchroniser:
    """Gives the newest complete observation, once. Frames that a slow reader missed are skipped."""

    def __init__(self) -> None:
        self._streams: dict[Topic, deque[tuple[float, Any]]] = {
            topic: deque(maxlen=kept) for topic, (kept, _) in _STREAMS.items()
        }
        self._constants: dict[Topic, Any] = {}

    def add(self, topic: Topic, message: Any) -> Observation | None:
        if topic in _CONSTANTS:
            self._constants[topic] = message
        else:
            self._streams[topic].append((convert.seconds(message.header.stamp), message))
        if len(self._constants) < len(_CONSTANTS) or not all(self._streams.values()):
            return None
        colours = self._streams[topics.SCENE_COLOUR]
        for count, (stamp, _) in reversed(list(enumerate(colours, 1))):
            nearest = {
                name: min(stream, key=lambda item: abs(item[0] - stamp))
                for name, stream in self._streams.items()
            }
            if all(abs(nearest[name][0] - stamp) <= gap for name, (_, gap) in _STREAMS.items()):
                for _ in range(count):  # by arrival, since a clock may be set back
                    colours.popleft()
                return Observation(self._constants | {k: item[1] for k, item in nearest.items()})
        return None


def observe(node: LeapNode, callback: Callable[[Observation], None]) -> None:
    synchroniser = Synchroniser()

    def take(topic: Topic, message: Any) -> None:
        if observation := synchroniser.add(topic, message):
            callback(observation)

    for topic in TOPICS:
        node.subscribe(topic, partial(take, topic))
