"""`leap record` as an operator runs it: in a terminal, against a live cell."""

import json
from contextlib import contextmanager

import numpy as np
import pytest
from terminal import PATIENCE, leap_in_terminal

from leap_core.dataset import Episode, episode_indices
from leap_core.failures import TaskError
from leap_core.ros import topics
from leap_tools.client import Client
from leap_tools.live_cell import require_free_arm
from leap_tools.processes import private_domain
from robot_cell.sim.model import CELL_ID, SCENE_CAMERA, WRIST_CAMERA

# A busy machine must not trip the mock's deadlines, which are not what is tested here.
PATIENT_ARM = """\
arm:
  ros__parameters: {watchdog: 5, state_timeout: 5, supervisor_timeout: 20, gripper: {timeout: 10}}
"""


class Operator:
    """Types, and watches the cell until what was typed has happened."""

    def __init__(self, terminal, client):
        self.terminal, self.client = terminal, client
        self.arm = client.next_message(topics.ARM_STATE)
        self._pictures = 0
        client.node.subscribe(topics.ARM_STATE, lambda arm: setattr(self, "arm", arm))
        client.node.subscribe(topics.SCENE_INFO, self._count)

    def _count(self, _):
        self._pictures += 1

    def until(self, condition):
        self.client.wait(condition, PATIENCE, "the cell")

    def press(self, keys, answer):
        self.terminal.press(keys)
        return self.terminal.expect(answer)

    def watch(self, pictures):
        goal = self._pictures + pictures
        self.until(lambda: self._pictures >= goal)

    def hold(self, key, condition):
        repeat = self.client.node.create_timer(0.04, lambda: self.terminal.press(key))
        self.until(condition)
        self.client.node.destroy_timer(repeat)


@contextmanager
def recording(monkeypatch, *arguments):
    with leap_in_terminal("record", *arguments) as terminal:
        domain, namespace = terminal.expect(r"ID=(\d+), namespace (\S+)\s").groups()
        terminal.expect("Ready")
        monkeypatch.setenv("ROS_DOMAIN_ID", domain)
        with Client(namespace, terminal.check) as client:
            yield Operator(terminal, client)


def test_keep_discard_crash_and_resume(tmp_path, monkeypatch):
    root = tmp_path / "my demos"
    with recording(monkeypatch, root, "lift the air") as operator:
        start = operator.arm.tool.position
        operator.press("\n", "Recording")
        operator.watch(3)
        assert not operator.arm.task_id  # nothing is commanded until the operator moves
        operator.hold("w", lambda: operator.arm.tool.position.x > start.x + 0.03)
        operator.terminal.press(" ")
        operator.until(lambda: operator.arm.gripper_opening < 0.02)
        operator.watch(5)
        operator.press("\n", r"Kept episode 0: \d+ frames, \d+ dropped")

        operator.press("\n", "Recording")
        operator.watch(3)
        operator.press("\x7f", "Discarded")

        operator.client.trigger(topics.STOP)
        operator.terminal.expect("operator stopped the arm. Press c")
        operator.until(lambda: not (operator.arm.moving or operator.arm.task_id))
        operator.press("c", "Reset")
        operator.until(lambda: not operator.arm.stop.code)
        operator.hold("a", lambda: operator.arm.tool.position.y > start.y + 0.01)
        assert operator.arm.gripper_closing  # taking over again did not let go

        operator.press("\n", "Recording")
        operator.until(lambda: list(root.rglob(".*-episode_*")))
        operator.terminal.process.kill()

    assert episode_indices(root) == [0]
    episode = Episode(root, 0)
    assert (episode.record.cell_id, episode.record.capture.device) == (CELL_ID, "keyboard")
    assert episode.record.scene_camera.camera().pose == pytest.approx(SCENE_CAMERA, abs=1e-6)
    assert episode.record.wrist_camera.camera().pose == pytest.approx(WRIST_CAMERA, abs=1e-6)
    poses, closing = episode.actions()
    travel = poses[-1, :3, 3] - poses[0, :3, 3]
    assert travel[0] > 0.02
    assert np.abs(travel[1:]).max() < 0.002
    assert closing[[0, -1]].tolist() == [False, True]

    (patient := tmp_path / "patient.yaml").write_text(PATIENT_ARM)
    hand_guided = "--robot", "mock", "--device", "freedrive", "--json", "--params", patient
    with recording(monkeypatch, root, "hold still", *hand_guided) as operator:
        assert not list(root.rglob(".*-episode_*"))
        operator.press("g", "Freedrive is on")
        operator.press("\n", "Recording")
        operator.terminal.press(" ")
        operator.until(lambda: operator.arm.gripper_opening < 0.02)
        operator.watch(5)
        operator.press("\n", "Kept episode 1")
        operator.press("x", "Freedrive is off")
        summary = json.loads(operator.terminal.expect(r"(\{.*\})\s").group(1))
        assert operator.terminal.process.wait(PATIENCE) == 0

    assert (summary["episodes"], summary["kept"][0]["index"]) == (2, 1)
    assert Episode(root, 1).actions()[1][-1]
    info = json.loads((root / "meta/info.json").read_text())
    assert (info["total_episodes"], info["total_tasks"]) == (2, 2)


def test_a_running_supervisor_keeps_us_off_the_arm():
    with private_domain() as namespace, Client(namespace) as client:
        client.node.publisher(topics.TASK_STATE)
        with pytest.raises(TaskError, match="A supervisor is running"):
            require_free_arm(client)
