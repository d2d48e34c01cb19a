"""A device's details on /diagnostics, beside its node's heartbeat."""

from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.publisher import Publisher

from leap_core.ros import convert
from leap_core.ros.node import LeapNode


def publish_status(
    node: LeapNode, publisher: Publisher, part: str, warning: str, values: Mapping[str, object]
) -> None:
    status = DiagnosticStatus(
        level=DiagnosticStatus.WARN if warning else DiagnosticStatus.OK,
        name=f"{node.get_fully_qualified_name()}: {part}",
        message=warning or "ready",
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )
    publisher.publish(DiagnosticArray(header=convert.to_header(node.now), status=[status]))
