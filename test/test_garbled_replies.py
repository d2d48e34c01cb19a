"""Whatever a device or a model sends, we read something sound or raise the one expected error."""

import json
import random
import socket
import struct
import threading
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import numpy as np
import pytest

from leap_core.failures import TaskError
from mask_tracker.qwen import find_boxes
from robot_cell import preflight
from robot_cell.hardware import robotiq
from robot_cell.hardware import ur_protocol as ur
from robot_cell.hardware.settings import GripperSettings
from robot_cell.mock.emulators import free_address
from vla_executor.act import ActClient
from vla_executor.actions import read_actions
from vla_executor.openpi import LinkError, OpenpiClient, pack

_PIECES = [b"", b"?", b"-", b"\n", b"\0", b"\xff", b"[", b"{", b'"', b"999", b"9" * 400, b"e999"]


def garbled(sound: bytes, count: int):
    """`sound` itself, then copies with a few bytes changed or the end missing."""
    chance = random.Random(0)
    yield sound
    for _ in range(count):
        start, piece = chance.randrange(len(sound)), chance.choice([*_PIECES, chance.randbytes(1)])
        end = start + chance.choice([0, 0, 1, 1, 3, len(sound)])
        yield sound[:start] + piece + sound[end:]


@contextmanager
def saying(address, port, reply):
    """A loopback server that sends `reply` to one client, whatever it asks."""

    def serve():
        with suppress(OSError), server.accept()[0] as link:
            link.sendall(reply)
            link.shutdown(socket.SHUT_WR)
            while link.recv(4096):
                pass

    with socket.create_server((address, port)) as server:
        server.settimeout(30)
        (thread := threading.Thread(target=serve)).start()
        yield
        thread.join()


def test_the_grippers_registers():
    address, read = free_address(), []
    for reply in garbled(b"STA 3\nFLT 00\nPRE 120\nOBJ 2\nPOS 118\n", 300):
        with (
            saying(address, robotiq.URCAP_PORT, reply),
            closing(robotiq.connect(address, GripperSettings(timeout=10))) as gripper,
            suppress(OSError),
        ):
            read.append(gripper.read())
    assert read[0] == (3, 0, 120, 2, 118)
    assert all(0 <= value <= 255 for registers in read for value in registers)


def test_the_controllers_packets(monkeypatch):
    monkeypatch.setattr(preflight, "_remote_control", lambda _: preflight.Check("remote", True, ""))
    payloads = {b"V": b"\1", b"v": struct.pack(">4I", 5, 11, 0, 0), b"I": b"\1INT32", b"O": b"\1"}
    payloads |= {b"S": b"\1", b"U": struct.pack(">xIi", 1, ur.RUNNING)}
    address, passed = free_address(), []
    for reply in garbled(b"".join(ur.packet(*item) for item in payloads.items()), 300):
        with saying(address, ur.RTDE_PORT, reply):
            checks = preflight.check_arm(address)
        assert all(check.ok or check.fix for check in checks)
        passed.append(all(check.ok for check in checks))
    assert passed[0]
    assert not all(passed)


def test_the_dashboards_answers():
    address, passed = free_address(), []
    answers = b"URSoftware 5.11.1.108318 (Mar 22 2021)\ntrue\n"
    for reply in garbled(answers, 60):
        with saying(address, ur.DASHBOARD_PORT, b"Connected: Universal Robots\n" + reply):
            check = preflight._remote_control(address)
        assert check.ok or check.fix
        assert b"true" in reply or not check.ok
        passed.append(check.ok)
    assert passed[0]


@pytest.mark.parametrize("family", ["qwen2.5-vl", "qwen3-vl"])
def test_a_finders_boxes(family):
    picture, boxes = np.zeros((112, 168, 3), np.uint8), []
    for reply in garbled(b'```json\n[{"bbox_2d": [10, 20, 90, 100], "label": "cup"}]\n```', 500):
        chat = SimpleNamespace(ask=lambda *_, reply=reply: reply.decode(errors="replace"))
        with suppress(TaskError):
            boxes += find_boxes(chat, family, "cup", picture)
    assert boxes
    for box in boxes:
        box.check(168, 112)


@pytest.mark.parametrize("protocol", ["openpi", "act"])
def test_a_policy_servers_actions(protocol):
    rows, read = np.ones((1, 7), np.float32), []
    act, openpi = ActClient("http://unused"), OpenpiClient("ws://unused")
    array = {"__numpy__": "AACAPwAAgD8AAIA/AACAPwAAgD8AAIA/AACAPw==", "dtype": "<f4", "shape": [7]}
    sound = (
        pack({"actions": rows}) if protocol == "openpi" else json.dumps([array, [1] * 7]).encode()
    )
    with socket.socket() as unused:
        for reply in garbled(sound, 1000):
            wire = dict.fromkeys(("post", "send", "recv"), lambda *_, reply=reply: reply)
            act._endpoint = openpi._socket = SimpleNamespace(url="", socket=unused, **wire)
            with suppress(LinkError, TaskError):
                read.append(read_actions({"act": act, "openpi": openpi}[protocol].infer({}, 30)))
    assert (read[0] == 1).all()
    assert all(each.shape[1] == 7 and np.isfinite(each).all() for each in read)
