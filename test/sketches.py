"""Episodes drawn from a few key frames, whose boundaries can be worked out on paper."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from leap_core import regions
from leap_core.geometry import make_pose, tool_down
from leap_core.primitives import Kind, Primitive
from primitive_assembler.recording import Recording

TARGET = np.array([0.3, 0.0, 0.0])
_REST = {"x": 0, "z": 0.15, "turn": 0, "lean": 0, "grip": 0, "push": 0, "press": 0, "slid": 0}
_TAKE = [(1, {"z": 0}), (0.5, {"grip": 1})]
_REGRASP = [(0.3, {"z": 0.01}), (0.2, {"z": 0}), (0.5, {"grip": 0}), (0.5, {"grip": 1})]
_PAUSE = [(1, {})]
_LEAVE = [(0.5, {"grip": 0}), (1, {"z": 0.1}), (0.5, {})]
_CARRY = [(1, {"z": 0.1}), (1, {"x": 0.15}), *_PAUSE, (1.5, {"x": 0.3})]

# The key frames (seconds, and what has changed by then), and when each primitive is over.
SKETCHES = {
    "grasp move place": (
        [*_TAKE, *_REGRASP, *_CARRY, (1, {"z": 0}), *_PAUSE, *_LEAVE],
        (3.25, 7.3, 10.7),
    ),
    "grasp lift insert": ([*_TAKE, *_CARRY, (1, {"z": 0}), *_LEAVE], (1.75, 5.8, 8.2)),
    "grasp lift": ([*_TAKE, (1, {"z": 0.1}), *_PAUSE], (1.75, 2.36)),
    "grasp lift move place": ([*_TAKE, *_CARRY, (1, {"z": 0}), *_LEAVE], (1.75, 2.8, 5.8, 8.2)),
    "grasp twist": (
        [*_TAKE, *_REGRASP[2:], (1, {"turn": 0.8}), *_PAUSE, (1, {"turn": 1.5}), *_LEAVE],
        (2.6, 6.7),
    ),
    "grasp move tilt": (
        [*_TAKE, *_CARRY, (1, {"lean": 1.2}), *_PAUSE, (1, {"lean": 0}), *_PAUSE],
        (1.75, 5.8, 8.88),
    ),
    "pull": ([*_TAKE, *_REGRASP[2:], (1, {"x": 0.06}), *_PAUSE, (1, {"x": 0.12}), *_LEAVE], (6.7,)),
    "rotate": ([*_TAKE, (1, {"lean": 0.5}), *_PAUSE, (1, {"lean": 1}), *_LEAVE], (5.7,)),
    "press": (
        [(1, {"z": 0.05}), *_PAUSE, (1, {"z": 0}), (0.3, {"press": 10}), (0.2, {"press": 0}),
         *_LEAVE[1:]],
        (4.2,),
    ),
    "push": (
        [(1, {"z": 0}), (0.3, {"push": 12}), (0.2, {"push": 3}), (1, {"x": 0.1, "slid": 0.1}),
         *_PAUSE, (0.5, {"x": 0.15, "slid": 0.15}), (0.3, {"push": 12}), (0.2, {"push": 0}),
         *_LEAVE[1:]],
        (5.2,),
    ),
}  # fmt: skip


def sketch(name, rate=20):
    """The recording, the plan and the true ends."""
    steps, ends = SKETCHES[name]
    times, states = [0.0], [_REST]
    for seconds, change in steps:
        times.append(times[-1] + seconds)
        states.append(states[-1] | change)
    time = np.arange(round(times[-1] * rate) + 1) / rate
    at = {key: np.interp(time, times, [state[key] for state in states]) for key in _REST}
    none, holding = np.zeros(len(time)), at["grip"] > 0.999
    position = np.stack([at["x"], none, at["z"]], axis=1)
    turns = Rotation.from_rotvec(np.stack([at["lean"], none, at["turn"]], axis=1)).as_matrix()
    held = np.maximum.accumulate(np.where(holding, np.arange(len(time)), 0))
    thing = position[held] * (held > 0)[:, None] + np.stack([at["slid"], none, none], axis=1)
    recording = Recording(
        time=time,
        tool=make_pose(position, turns @ tool_down()),
        opening=0.085 - 0.05 * at["grip"],
        closing=holding | (np.diff(at["grip"], prepend=0) > 0),
        holding=holding,
        force=np.stack([-at["push"], none + 0.1, at["press"]], axis=1),
        middles={"cube": thing, "plate": np.tile(TARGET, (len(time), 1))},
        outlines={"plate": regions.disc(TARGET, count=16)},
    )
    target = "plate" if len(ends) > 2 else ""
    return recording, tuple(Primitive(Kind(k), "cube", target) for k in name.split()), ends


def bare(recording, gripper):
    """Only the tool's pose, and `opening` or `closing`."""
    gone = {"opening": None, "closing": None, "holding": None, "force": None, "middles": {}}
    return replace(recording, **gone | {gripper: getattr(recording, gripper)})
