"""Small values for tests."""

import numpy as np

from leap_core import regions
from leap_core.geometry import make_pose, tool_down
from leap_core.values import ArmState, Track


def arm_at(position, time=0.0, *, holding=False, closing=None, force=(0, 0, 0)):
    pose = make_pose(position, tool_down())
    return ArmState(
        stamp=time,
        joints=np.zeros(6),
        tool=pose,
        reference=pose,
        force=np.array(force, dtype=float),
        gripper_opening=0.04 if holding else 0.085,
        gripper_closing=holding if closing is None else closing,
        holding=holding,
        moving=True,
        trajectory_time=time,
    )


def tracks_at(confidence=1.0, **positions):
    return {
        name: Track(name, regions.disc(np.array(position, dtype=float)), confidence)
        for name, position in positions.items()
    }
