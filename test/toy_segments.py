"""A small disassembly of drawn demonstrations, in which a hand fetches a square to a bar."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import yaml
from builders import arm_at

from leap_core import regions
from leap_core.dataset import Step, write_episode
from leap_core.geometry import Camera, make_pose, tool_down
from leap_core.values import Frame, Patch, Track
from leap_training.disassembly import Settings, disassemble
from leap_training.disassembly.masking import Masker
from leap_training.segments.masks import Masks

SECONDS, GRIP, LIFTED, RELEASE = 1.6, 0.6, 0.8, 1.3
WOOD = (150, 100, 60)  # redder than a red mask on something white


def hand_at(episode, time):
    """It leans through straight down, where a rotation vector changes sign."""
    position = (0.4 + 0.02 * episode + 0.05 * time, 0.1 * time, 0.05 + 0.2 * abs(time - GRIP))
    return make_pose(position, tool_down(0.1 * time, 0.1 * (time - 0.75)))


def closes_at(time):
    return GRIP + 1e-6 < time < RELEASE + 1e-6


def toy_segments(root, episodes=2, fps=10, *, depth=True):
    camera, length = Camera(64, 48, 60, 60, 32, 24, np.eye(4)), round(SECONDS * fps)
    for episode in range(episodes):
        with write_episode(root / "demos", episode, "fetch it", "toy", fps) as writer:
            for time in np.arange(length) / fps:
                pose, later = hand_at(episode, time), time + 1 / fps
                arm = arm_at((0, 0, 0), time, holding=closes_at(time))
                rgb = np.full((48, 64, 3), WOOD, np.uint8)
                rgb[30:], rgb[:4, : round(40 * time)] = 230, 0
                scene = Frame(time, camera, rgb, np.ones((48, 64), np.float32))
                views = scene, replace(scene, rgb=rgb[:, ::-1].copy())
                arm = replace(arm, tool=pose, reference=pose)
                writer.add(Step(arm, *views, hand_at(episode, later), closes_at(later)))

    def known_masks(_self, shown, *others):
        points = regions.disc(np.array([0.5, 0.0, 0.0]))[: None if depth else 0]
        square, bar = np.ones((10, 10), bool), np.ones((8, 30), bool)
        left = round(200 * (shown.motion.tool[0, 0, 3] - 0.4))
        things = [
            Track("square", points, scene=Patch(left, 10, square), wrist=Patch(20, 12, square)),
            Track("bar", points, scene=Patch(10, 35, bar)),
        ]
        masks = Masks.of("toy", [things] * length)
        masks.save(others[-1])
        return masks

    fix = {
        "sequence": "grasp(square) place(square, bar)",
        "ends": [round(LIFTED * fps), length - 1],
    }
    out = root / "segments"
    out.mkdir()
    corrections = {"episodes": dict.fromkeys(range(episodes), fix)}
    (out / "corrections.yaml").write_text(yaml.safe_dump(corrections))
    with patch.object(Masker, "__call__", known_masks):
        disassemble(root / "demos", out, Settings())
    return out
