"""Runs `leap` in a pseudo-terminal, and types at it as an operator does."""

import os
import pty
import re
import select
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

PATIENCE = 240.0  # s


class Terminal:
    def __init__(self, process, descriptor):
        self.process, self._descriptor = process, descriptor
        self._unread = self.screen = ""

    def press(self, keys):
        os.write(self._descriptor, keys.encode())

    def expect(self, pattern):
        """The first match since the last one."""
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, self._unread)):
            assert time.monotonic() < deadline, f"no {pattern!r} in:\n{self.screen}"
            ended = self.process.poll() is not None
            if select.select([self._descriptor], [], [], 0.2)[0]:
                text = os.read(self._descriptor, 65536).decode(errors="replace")
                self._unread, self.screen = self._unread + text, self.screen + text
            else:
                assert not ended, f"it ended without {pattern!r}:\n{self.screen}"
        self._unread = self._unread[found.end() :]
        return found

    def check(self):
        if self.process.poll() is not None:
            self.expect("a running command")


@contextmanager
def leap_in_terminal(*arguments):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", "from leap_tools.cli import main; main()"]
    process = subprocess.Popen(
        [*command, *map(str, arguments)],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"NO_COLOR": "1", "TERM": "dumb"},
    )
    try:
        yield Terminal(process, ours)
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
