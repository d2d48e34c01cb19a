"""Which topics a task's bag holds, and the definitions of their messages."""

import struct
from functools import cache

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore
from sensor_msgs.msg import CompressedImage

from leap_core.ros import frames, topics
from leap_core.ros.topics import Topic
from leap_core.share import PACKAGE, share_path

FORMAT_VERSION = 1
PICTURES = (topics.SCENE_COLOUR, topics.SCENE_DEPTH, topics.WRIST_COLOUR)
# Where image_transport would publish them.
JPEGS = {
    colour: Topic(f"{colour.name}/compressed", CompressedImage)
    for colour in (topics.SCENE_COLOUR, topics.WRIST_COLOUR)
}
HEARD = (
    topics.CONFIG,
    topics.TASK_STATE,
    topics.TASK_EVENTS,
    topics.DECISIONS,
    topics.PLAN_REQUEST,
    topics.BLUEPRINT,
    topics.PROPOSAL,
    topics.PLAN,
    topics.ROUTES,
    topics.FILMSTRIP,
    topics.MASKS,
    topics.ACTIVE_PRIMITIVE,
    topics.CHUNKS,
    topics.DIAGNOSTICS,
    *frames.TOPICS,
)
RECORDED = (*HEARD, *JPEGS.values())


def type_name(topic: Topic) -> str:
    return f"{topic.type.__module__.split('.')[0]}/msg/{topic.type.__name__}"


def stored_name(topic: Topic) -> str:
    return "/" + topic.name.lstrip("/")


def stamp_of(data: bytes) -> float:
    """Of a serialised message that begins with a header, without decoding the rest."""
    seconds, nanoseconds = struct.unpack_from("<iI" if data[1] else ">iI", data, 4)
    return float(seconds + nanoseconds / 1e9)


@cache
def our_types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    definitions = {}
    for path in share_path("msg").glob("*.msg"):
        definitions.update(get_types_from_msg(path.read_text(), f"{PACKAGE}/msg/{path.stem}"))
    store.register(definitions)
    return store


@cache
def definition(name: str) -> str:
    return our_types().generate_msgdef(name, ros_version=2)[0]
