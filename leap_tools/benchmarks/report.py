"""`leap bench report`: a ten-minute bag's report, beside merely reading that bag the stock way."""

import itertools
import resource
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader

from leap_core.attempts import attempt_id
from leap_core.failures import InputError
from leap_core.ros import topics
from leap_ros.msg import TaskState
from leap_tools.bags.contents import JPEGS, PICTURES, RECORDED, our_types, stamp_of, type_name
from leap_tools.bags.reader import Bag
from leap_tools.bags.writer import BagWriter

_LENGTH = 600  # s


def measure(data: Path | None = None) -> dict[str, Any]:
    """`data` is a run of one attempt, such as a demo's. It is repeated, with every picture."""
    if data is None:
        raise InputError("give --data a run's folder, such as the one that `leap demo` leaves")
    with tempfile.TemporaryDirectory(prefix="leap-") as folder:
        path, page = Path(folder, "bag"), Path(folder, "report.html")
        repeat(Bag(data), path, _LENGTH)
        command = [sys.executable, "-m", "leap_tools.cli", "report", str(path)]
        started = time.monotonic()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        ours, started = time.monotonic() - started, time.monotonic()
        with AnyReader([path]) as reader:
            for connection, _, raw in reader.messages():
                reader.deserialize(raw, connection.msgtype)
        stock = time.monotonic() - started
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return {
            "seconds": round(ours, 1),
            "cpu_seconds": round(used.ru_utime + used.ru_stime, 1),
            "peak_gb": round(used.ru_maxrss / 1e6, 2),
            "stock_reading_seconds": round(stock, 1),
            "speedup": round(stock / ours, 2),
            "bag_gb": round(sum(file.stat().st_size for file in path.iterdir()) / 1e9, 2),
            "page_mb": round(page.stat().st_size / 1e6, 1),
        }


def repeat(bag: Bag, path: Path, length: float) -> None:
    """Each repeat is a later attempt at the task."""
    stamps = [stamp_of(data) for _, _, data in bag.raw(topics.MASKS)]
    if not stamps:
        raise InputError(f"{bag.path} holds no task that moved the arm")
    period, stored = int(max(stamps) - min(stamps)) + 1, list(bag.raw(*RECORDED))
    writer, repeats = BagWriter(path), int(length // period) + 1
    for turn, (topic, recorded_at, data) in itertools.product(range(repeats), stored):
        if topic in (*PICTURES, *JPEGS.values()):
            (seconds,) = struct.unpack_from("<i", data, 4)
            moved = data[:4] + struct.pack("<i", seconds + turn * period) + data[8:]
        else:
            message: Any = our_types().deserialize_cdr(data, type_name(topic))
            if topic is topics.TASK_STATE and turn < repeats - 1:
                message.phase = message.phase or TaskState.RECOVERING
            _move(message, turn, turn * period)
            moved = bytes(our_types().serialize_cdr(message, type_name(topic)))
        writer.write(topic, round((recorded_at + 10 * turn * period) * 1e9), moved)
    writer.close()


def _move(message: Any, turn: int, seconds: int) -> None:
    if getattr(message, "task_id", ""):
        message.task_id = attempt_id(message.task_id, turn)
    if hasattr(message, "arm"):
        _move(message.arm, turn, seconds)
    own = [message.header.stamp] if hasattr(message, "header") else []
    for stamp in (*own, *getattr(message, "stamps", ())):
        stamp.sec += seconds
