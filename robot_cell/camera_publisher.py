"""Publishes frames on the topics that every camera driver uses."""

from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode
from leap_core.values import Frame


class CameraPublisher:
    def __init__(self, node: LeapNode, *, scene: bool) -> None:
        self._frame_id = topics.SCENE_FRAME if scene else topics.WRIST_FRAME
        self._info = node.publisher(topics.SCENE_INFO if scene else topics.WRIST_INFO)
        self._colour = node.publisher(topics.SCENE_COLOUR if scene else topics.WRIST_COLOUR)
        self._depth = node.publisher(topics.SCENE_DEPTH) if scene else None

    def publish(self, frame: Frame) -> None:
        header = convert.to_header(frame.stamp, self._frame_id)
        self._info.publish(convert.to_camera_info(frame.camera, header))
        self._colour.publish(convert.to_image(frame.rgb, header))
        if self._depth is not None and frame.depth is not None:
            self._depth.publish(convert.to_image(frame.depth, header))
