"""One task's recording. A thread of its own compresses and writes, so no caller ever waits."""

import queue
import shutil
import threading
import time
from pathlib import Path

from rclpy.serialization import deserialize_message, serialize_message
from rosbags.image import ImageError

from leap_core.ros.topics import Topic
from leap_tools.bags.contents import JPEGS, PICTURES
from leap_tools.bags.pictures import to_jpeg
from leap_tools.bags.writer import BagWriter

_MOST_WAITING = 500  # pictures, about half a gigabyte


def free_gigabytes(path: Path) -> float:
    """On the disk where `path` is, or will be."""
    nearest = next(folder for folder in (path.resolve() / "_").parents if folder.exists())
    return shutil.disk_usage(nearest).free / 1e9


class Recording:
    """With less than `reserve` GB free it goes on without pictures. `trouble` says what is lost."""

    def __init__(self, path: Path, reserve: float) -> None:
        self._writer = BagWriter(path)
        self._reserve = reserve
        self._queue: queue.SimpleQueue[tuple[Topic, int, bytes, bool] | None] = queue.SimpleQueue()
        self._room = threading.Semaphore(_MOST_WAITING)
        self.trouble = ""
        self.thread = threading.Thread(target=self._work, name="recording")
        self.thread.start()

    def add(self, topic: Topic, data: bytes, *, as_jpeg: bool = False) -> None:
        if not self.thread.is_alive():
            return
        if topic in PICTURES and not self._room.acquire(blocking=False):
            self.trouble = f"{self._writer.path} lacks pictures that came too fast to be written."
        else:
            self._queue.put((topic, time.time_ns(), data, as_jpeg))

    def end(self) -> None:
        """The thread writes what is left, and closes the bag."""
        self._queue.put(None)

    def _work(self) -> None:
        try:
            try:
                while item := self._queue.get():
                    self._write(*item)
            finally:
                self._writer.close()
        except OSError as error:
            self.trouble = f"{self._writer.path} ends early: {error.strerror}."

    def _write(self, topic: Topic, nanoseconds: int, data: bytes, as_jpeg: bool) -> None:
        path = self._writer.path
        if topic in PICTURES:
            self._room.release()
        if topic in PICTURES and free_gigabytes(path) < self._reserve:
            self.trouble = f"The disk is nearly full, so {path} goes on without pictures."
        elif not as_jpeg:
            self._writer.write(topic, nanoseconds, data)
        else:
            try:
                jpeg = serialize_message(to_jpeg(deserialize_message(data, topic.type)))
            except (ImageError, ValueError) as error:
                self.trouble = f"{path} lacks pictures of {topic.name}: {error}."
            else:
                self._writer.write(JPEGS[topic], nanoseconds, jpeg)
