"""A real cell's route through `leap calibrate`. The test plays the cell and the operator's hand."""

import os
import time
from collections import deque
from contextlib import closing
from dataclasses import replace

import pytest
from builders import arm_at
from terminal import PATIENCE

from leap_core.failures import TaskError
from leap_core.ros import convert, topics
from leap_core.ros.parameters import declare
from leap_tools.calibration import simulated
from leap_tools.calibration.live import Session
from leap_tools.client import Client
from leap_tools.processes import private_domain
from leap_tools.teleoperation.keyboard import Keyboard
from robot_cell.camera_publisher import CameraPublisher
from robot_cell.limits import Limits


def test_shots_come_from_topics_and_the_arm_is_never_commanded(monkeypatch, capsys):
    poses, take_shot = deque(), simulated.take_shot
    monkeypatch.setattr(simulated, "take_shot", lambda *p: (take_shot(*p), poses.append(p)))
    monkeypatch.setattr(simulated, "_SHOTS_PER_PLACE", 4)
    list(simulated.simulated_shots(0))
    keys, hand = os.pipe()
    commands, screen, deadline = [], [], time.monotonic() + PATIENCE

    def play():
        assert time.monotonic() < deadline, "".join(screen)
        tool, *frames = poses[0]
        arm = replace(arm_at(tool[:3, 3], client.node.now), tool=tool, moving=False)
        states.publish(convert.to_arm_state(arm))
        for camera, frame in zip(cameras, frames, strict=True):
            camera.publish(replace(frame, stamp=arm.stamp))
        screen.append(said := capsys.readouterr().err)
        if "Shots:" in said and len(poses) > 1:
            poses.popleft()
            os.write(hand, b"\n")
        elif "Shots:" in said:
            os.write(hand, b"x")
        elif "Take 12 shots" in said:
            os.write(hand, b"x\n")  # too early at first

    with private_domain() as namespace, Client(namespace) as client:
        declare(client.node, Limits, "limits.")
        monkeypatch.setattr(
            "leap_tools.teleoperation.driver._PARAMETERS",
            f"{client.node.get_name()}/get_parameters",
        )
        states = client.node.publisher(topics.ARM_STATE)
        cameras = [CameraPublisher(client.node, scene=scene) for scene in (True, False)]
        client.node.subscribe(topics.CHUNKS, commands.append)
        client.node.subscribe(topics.TASK_STATE, lambda s: s.task_id and commands.append(s))
        client.node.every(0.04, play)
        with closing(Session(client, Keyboard(keys))) as session:
            fit = session.calibrate()
            client.node.publisher(topics.TASK_STATE)
            with pytest.raises(TaskError, match="A supervisor has started"):
                session.one_shot()
    os.close(keys)
    os.close(hand)

    assert "0 usable shots" in "".join(screen)
    assert len(fit.residuals) == 12
    errors = simulated.true_errors(fit.cameras)
    assert max(errors["scene_error_mm"], errors["wrist_error_mm"]) < 3
    assert not commands
