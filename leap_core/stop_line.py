"""A way to stop an arm on this machine without DDS, whose discovery takes seconds."""

import hashlib
import os
import socket
from contextlib import suppress

from leap_core.failures import InputError


class StopLine:
    """The arm's end. It can only ever stop the arm, so it asks nobody who they are."""

    def __init__(self, namespace: str) -> None:
        self._socket = _open()
        try:
            self._socket.bind(_address(namespace))
        except OSError as error:
            self._socket.close()
            text = (
                f"an arm's node already runs in {namespace} with this ROS_DOMAIN_ID; end it first"
            )
            raise InputError(text) from error

    def was_pulled(self) -> bool:
        """Since the last call."""
        pulled = False
        with suppress(BlockingIOError):
            while True:
                self._socket.recv(1)
                pulled = True
        return pulled


def pull(namespace: str) -> bool:
    """Whether an arm's node is there to hear it."""
    with _open() as line, suppress(OSError):
        return bool(line.sendto(b"!", _address(namespace)))
    return False


def _open() -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)


def _address(namespace: str) -> str:
    """In Linux's abstract space: it is no file, and goes when its process does."""
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip().lstrip("0")
    graph = f"{domain}/{namespace.strip('/')}"
    return f"\0leap_ros-stop-{hashlib.sha256(graph.encode()).hexdigest()}"
