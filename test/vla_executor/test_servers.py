"""The wire formats, against servers that this file starts on loopback."""

import base64
import json
import threading
from contextlib import closing, contextmanager
from dataclasses import replace

import msgpack
import numpy as np
import pytest
from json_server import json_server
from websockets.sync.server import serve

from leap_core.canonical import blank_canonical
from leap_core.dataset import Episode
from leap_core.failures import InputError, TaskError
from leap_core.values import Patch
from leap_tools.open_loop import check_open_loop
from leap_training.demonstrations import record_demonstrations
from vla_executor import openpi
from vla_executor.actions import Actions, no_actions
from vla_executor.point_policy import PointPolicy
from vla_executor.policy import Policy, PolicySettings


@contextmanager
def serving(infer, metadata=(), port=0):
    with openpi.make_server(infer, dict(metadata), "127.0.0.1", port) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


@contextmanager
def prepared(url, contract="", **settings):
    settings.setdefault("policy_timeout", 30)
    with closing(Policy(PolicySettings(policy=url, contract=contract, **settings))) as policy:
        policy.prepare()
        yield policy


def ask(policy, seen=None, timeout=None):
    return policy.act(seen or blank_canonical(), no_actions(policy.contract), 0, timeout)


def test_arrays_are_packed_as_openpi_packs_them_and_objects_are_refused():
    wire = {b"__ndarray__": True, b"data": b"\1\0\2\0", b"dtype": "<u2", b"shape": [1, 2]}
    assert msgpack.unpackb(openpi.pack({"a": np.array([[1, 2]], "<u2")})) == {"a": wire}
    assert openpi.unpack(msgpack.packb(wire)).tolist() == [[1, 2]]
    for dtype in ("O", "|O8", ",f4"):
        with pytest.raises(ValueError, match="no numbers"):
            openpi.unpack(msgpack.packb(wire | {b"dtype": dtype}))


def test_our_policy_gives_the_same_actions_through_a_server_that_states_its_contract():
    model = PointPolicy()
    with serving(model.infer, model.open()) as url, prepared(url) as remote, prepared("") as local:
        np.testing.assert_array_equal(ask(remote).waypoints, ask(local).waypoints)
        with (
            pytest.raises(TaskError, match=r"differ in .*space.*rate"),
            prepared(url, "openpi_ur5"),
        ):
            pass


def test_a_ur5_policy_gets_masks_or_in_direct_mode_none_and_its_late_actions_are_skipped():
    requests, joints = [], 0.01 * np.arange(1, 21)[:, None] * np.ones(6)

    def infer(request):
        requests.append(request)
        return np.column_stack([joints, np.ones(20)])

    blank = blank_canonical()
    seen = replace(
        blank, object=replace(blank.object, scene=Patch(0, 0, np.ones((480, 640), bool)))
    )
    with serving(infer) as url, prepared(url, "openpi_ur5") as policy:
        ask(policy, replace(seen, direct="tidy up"))
        actions = policy.act(seen, Actions(joints, np.ones(20, bool)), 6)
    direct, masked = requests[-2:]
    assert masked.keys() == {"base_rgb", "wrist_rgb", "joints", "gripper", "prompt"}
    assert masked["base_rgb"].shape == (224, 224, 3)
    assert masked["base_rgb"][[10, 112], 112].tolist() == [[0, 0, 0], [0, 127, 0]], "padded, green"
    assert masked["prompt"] == "Grasp the masked object with green mask"
    assert (direct["prompt"], direct["base_rgb"].any(), direct["gripper"][0]) == (
        "tidy up",
        False,
        0,
    )
    np.testing.assert_allclose(actions.waypoints, joints[6:])


def test_a_frozen_failing_or_dead_server_is_named_and_a_restarted_one_works():
    awake, replies = threading.Event(), [np.zeros((1, 7))]
    awake.set()

    def infer(_request):
        awake.wait(60)
        return replies[0]

    with serving(infer) as url, prepared(url, "openpi_ur5") as policy:
        awake.clear()
        with pytest.raises(TaskError, match=r"silent for 0\.2 s"):
            ask(policy, timeout=0.2)
        replies.clear()
        awake.set()
        with pytest.raises(TaskError, match="failed: IndexError"):
            ask(policy)
    with pytest.raises(TaskError, match="cannot be reached"):
        ask(policy)
    with serving(lambda _: np.ones((2, 7)), port=int(url.rpartition(":")[2])), closing(policy):
        policy.prepare()
        assert ask(policy).gripper_closing.all()


@contextmanager
def client_of(handle, **options):
    with serve(handle, "127.0.0.1", 0, **options) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        port = server.socket.getsockname()[1]
        with closing(openpi.OpenpiClient(f"ws://127.0.0.1:{port}")) as client:
            client.open(30)
            yield client


def test_a_message_does_not_give_away_a_servers_password():
    with serving(lambda _: 1 / 0) as url:
        client = openpi.OpenpiClient(url.replace("://", "://lab:made-up@"))
        with pytest.raises(openpi.LinkError, match=f"^server at {url} failed"):
            client.infer({}, 30)


def test_a_reply_that_is_a_bare_array_is_refused():
    def handle(link):
        link.send(openpi.pack({}))
        link.recv(60)
        link.send(openpi.pack(np.ones((2, 7))))

    with client_of(handle) as client, pytest.raises(openpi.LinkError, match="sent no actions"):
        client.infer({}, 30)


def test_a_server_that_stops_reading_is_called_silent():
    over = threading.Event()

    def handle(link):
        link.send(openpi.pack({}))
        over.wait(60)

    with client_of(handle, max_size=None, max_queue=0, close_timeout=0.1) as client:
        client._socket.send(b"")  # with its queue full, the server leaves the socket unread
        with pytest.raises(openpi.LinkError, match=r"silent for 0\.1 s"):
            client.infer({"picture": np.zeros(openpi.MAX_MESSAGE, np.uint8)}, 0.1)
        over.set()


def test_a_server_without_a_contract_or_with_the_wrong_protocol_is_refused():
    with serving(lambda _: None) as url:
        with pytest.raises(TaskError, match="states no contract"), prepared(url):
            pass
        with pytest.raises(InputError, match="http://"):
            Policy(PolicySettings(policy=url, contract="openvla"))
        with pytest.raises(InputError, match="without a `contract`"):
            Policy(PolicySettings(policy=url.replace("ws", "http")))


@pytest.mark.parametrize(
    ("contract", "keys", "drop"),
    [
        ("openvla", ["image", "instruction", "unnorm_key"], 0.1),
        ("oft_libero", ["full_image", "wrist_image", "state", "instruction"], 8 * 0.005),
    ],
)
def test_act_servers(contract, keys, drop):
    data = base64.b64encode(np.array([0, 0, -0.1, 0, 0, 0, 0.0]).tobytes()).decode()
    action = {"__numpy__": data, "dtype": "<f8", "shape": [7]}
    with json_server("/act") as server:
        server.reply = json.dumps(action if contract == "openvla" else [action] * 8)
        with prepared(server.url, contract) as policy:
            actions = ask(policy)
            assert list(server.request) == keys
            assert server.request[keys[0]]["shape"] == [224, 224, 3]
            assert actions.waypoints[-1, 2, 3] == pytest.approx(0.3 - drop)
            assert actions.gripper_closing.all(), "for these servers, 0 closes"
            server.reply = '"error"'
            with pytest.raises(TaskError, match='said "error"'):
                ask(policy)


def test_the_open_loop_check_exposes_a_flipped_axis(tmp_path):
    record_demonstrations(tmp_path, episodes=1, seed=0, workers=1)
    episode = Episode(tmp_path, 0)
    poses, closing = episode.actions()
    references = np.array([arm.reference[:3, 3] for arm in episode.arm_states()])
    steps = (poses[:, :3, 3] - references) * (1, -1, 1) / 0.05
    rows = np.column_stack([steps, 0 * steps, 2 * closing - 1])
    answers = iter([rows[0], rows[0], *rows])  # two are for the warm-up
    with serving(lambda _: next(answers)) as url:
        settings = PolicySettings(policy=url, contract="openpi_libero", policy_timeout=30)
        agreement = check_open_loop(tmp_path, 0, settings, "", tmp_path / "plot.png", direct=True)
    assert [round(agreement[axis], 2) for axis in ("x", "y", "z", "gripper")] == [1, -1, 1, 1]
