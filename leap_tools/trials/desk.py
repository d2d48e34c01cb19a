"""What the operator sees and types."""

import os
import select
import sys
import termios
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from leap_core.arrays import Rgb
from leap_core.commands import console
from leap_core.failures import FailureCode, TaskError
from leap_core.files import write_text
from leap_core.pictures import write_picture
from leap_core.ros import convert, topics
from leap_tools.client import Client

_REFRESH = 0.3  # s
_WORDS = {"yes": "y", "no": "n", "void": "v"}


class Desk:
    """The graph is watched while the operator thinks. Its page of pictures needs no server."""

    def __init__(self, client: Client, out: Path) -> None:
        self._client = client
        self._view = out / "operator.jpg"
        self.page = (out / "operator.html").resolve()
        write_text(self.page, Path(__file__).with_name("operator.html").read_text("utf-8"))

    def ask(
        self, question: str, answers: Collection[str], moot: Callable[[], bool] = lambda: False
    ) -> tuple[str, str]:
        """One of `answers` and the words after it; or "moot", once that says so."""
        while True:
            if sys.stdin.isatty():  # a key that was pressed earlier must never answer this
                termios.tcflush(sys.stdin, termios.TCIFLUSH)
            console.print(question, style="bold")
            self._client.wait(lambda: _typed() or moot(), float("inf"), "the operator")
            if not _typed():
                return "moot", ""
            word, _, rest = _read_line().strip().partition(" ")
            if (answer := _WORDS.get(word.lower(), word.lower())) in answers:
                return answer, rest.strip()

    def interrupted(self) -> bool:
        """Whether Enter has been pressed since the last question."""
        return sys.stdin.isatty() and _typed()

    def show(self, picture: Rgb) -> None:
        write_picture(self._view, picture)

    def picture(self) -> Rgb:
        return convert.from_colour(self._client.next_message(topics.SCENE_COLOUR))

    @contextmanager
    def showing_layout(self, wanted: Rgb | None) -> Iterator[None]:
        """Keep the live picture on the page: alone, or blended with `wanted` and beside it."""
        due = 0.0

        def refresh(message: object) -> None:
            nonlocal due
            if time.monotonic() > due:
                due = time.monotonic() + _REFRESH
                live = convert.from_colour(message)
                self.show(live if wanted is None else compare(wanted, live))

        with self._client.listening(topics.SCENE_COLOUR, refresh):
            yield


def compare(wanted: Rgb, live: Rgb) -> Rgb:
    """The blend, in which a thing that is out of place shows twice; then each picture, smaller."""
    height, width = live.shape[:2]
    pair = np.vstack([cv2.resize(wanted, (width, height)), live])
    blend = cv2.addWeighted(pair[:height], 0.5, live, 0.5, 0)
    small = np.asarray(cv2.resize(pair, (width // 2, height), interpolation=cv2.INTER_AREA))
    for text, top in (("to restore", 0), ("now", height // 2)):
        for colour, thickness in (((0, 0, 0), 3), ((255, 255, 255), 1)):
            font = cv2.FONT_HERSHEY_SIMPLEX
            cv2.putText(small, text, (8, top + 20), font, 0.6, colour, thickness, cv2.LINE_AA)
    return np.hstack([blend, small]).astype(np.uint8)


def _typed() -> bool:
    return bool(select.select([sys.stdin], [], [], 0)[0])


def _read_line() -> str:
    """Unbuffered, or `_typed` would miss the lines that a buffer had taken."""
    line = b""
    while not line.endswith(b"\n"):
        if not (byte := os.read(sys.stdin.fileno(), 1)):
            text = "The operator's input has ended. The same command resumes."
            raise TaskError(FailureCode.CANCELLED, text)
        line += byte
    return line.decode(errors="replace")
