"""A bag's pictures: the JPEG form of those that no decision used, and a search by time."""

import array
import math
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import cv2
import numpy as np
from rosbags.image import ImageError
from sensor_msgs.msg import CompressedImage, Image

from leap_core.arrays import Rgb
from leap_core.ros import convert, topics
from leap_core.ros.frames import Observation
from leap_core.ros.topics import Topic
from leap_tools.bags.contents import JPEGS, PICTURES, stamp_of
from leap_tools.bags.reader import Bag

_QUALITY = 80
_NEAR = 0.11  # s: a little more than the period of the JPEGs
_KEPT = 4  # pictures are stored as decisions claim them, and so a little out of order


def to_jpeg(image: Image) -> CompressedImage:
    bgr = cv2.cvtColor(convert.from_colour(image), cv2.COLOR_RGB2BGR)
    data = cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[1].tobytes()
    message = CompressedImage(header=image.header, format="rgb8; jpeg compressed bgr8")
    message.data = array.array("B", data)
    return message


def colour_of(message: Image | CompressedImage) -> Rgb | None:
    """None if it is damaged, or holds no colours."""
    if isinstance(message, Image):
        try:
            return convert.from_colour(message)
        except (ImageError, ValueError):
            return None
    data = np.frombuffer(message.data, np.uint8)
    bgr = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    return None if bgr is None else np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)


def as_image(message: Image | CompressedImage) -> Image | None:
    if isinstance(message, Image):
        return message
    rgb = colour_of(message)
    return None if rgb is None else convert.to_image(rgb, message.header)


class Stream:
    """One topic's messages, for times that rise."""

    def __init__(self, bag: Bag, topic: Topic) -> None:
        self._bag, self._topic = bag, topic
        self._ahead: Iterator[tuple[Topic, float, bytes]] = bag.raw(topic)
        self._recent: deque[tuple[float, bytes]] = deque(maxlen=2 * _KEPT)

    def nearest(self, stamp: float, within: float = math.inf) -> Any:
        recent = self._recent
        while sum(time > stamp for time, _ in recent) < _KEPT and stamp not in dict(recent):
            if (item := next(self._ahead, None)) is None:
                break
            recent.append((stamp_of(item[2]), item[2]))
        time, data = min(recent, key=lambda item: abs(item[0] - stamp), default=(math.nan, b""))
        return self._bag.decode(self._topic, data) if abs(time - stamp) <= within else None


class Observations:
    """Puts the cameras' messages of a moment together again."""

    def __init__(self, bag: Bag, constants: Mapping[Topic, Any]) -> None:
        self._constants = dict(constants)
        self._streams = {topic: Stream(bag, topic) for topic in (*PICTURES, *JPEGS.values())}
        self.substitutes = 0  # pictures that a decision used, and that the bag has only roughly

    def at(self, header: Any, arm: Any, used: Mapping[str, float]) -> Observation | None:
        """`used` has the stamps that decisions named, by topic. None if the bag lacks a picture."""
        stamp, messages = convert.seconds(header.stamp), self._constants | {topics.ARM_STATE: arm}
        for topic in PICTURES:
            wanted = used.get(topic.name, stamp)
            image = self._streams[topic].nearest(wanted, 0.0)
            if image is None:
                self.substitutes += topic.name in used
                image = self._streams[JPEGS.get(topic, topic)].nearest(wanted, 10 * _NEAR)
                image = image or self._streams[topic].nearest(wanted, _NEAR)
                if image is None or (image := as_image(image)) is None:
                    return None
                image.header.stamp = header.stamp
            messages[topic] = image
        return Observation(messages) if len(messages) == len(PICTURES) + 4 else None
