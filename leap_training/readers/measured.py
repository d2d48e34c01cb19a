"""Other robots' signals as a `Motion`."""

import numpy as np

from leap_core.arrays import Floats, Pose
from leap_training.readers.demonstration import EpisodeError, Flags, Motion
from primitive_assembler.boundaries import gripper_signals
from primitive_assembler.recording import Recording


def measured_motion(
    time: Floats,
    tool: Pose,
    opening: Floats | None,
    closing: Flags | None,
    force: Floats | None = None,
    joints: Floats | None = None,
) -> Motion:
    """The waypoint is the next measured pose, which means the same on every robot.

    `closing` is the last command before each frame.
    """
    count = len(time)
    if any(
        values is not None and len(values) != count for values in (tool, opening, closing, joints)
    ):
        raise EpisodeError("Its signals differ in length.")
    if not np.isfinite(time).all():
        raise EpisodeError("Its times are not all finite numbers.")
    width, shutting, holding = gripper_signals(Recording(time, tool, opening, closing))
    measured = opening is not None and np.array_equal(width, opening)  # a dead one is replaced
    following = np.minimum(np.arange(count) + 1, count - 1)
    return Motion(
        stamp=time,
        time=time,
        joints=np.zeros((count, 6)) if joints is None else joints,
        tool=tool,
        reference=tool,
        force=np.zeros((count, 3)) if force is None else force,
        opening=width,
        closing=shutting,
        holding=holding,
        waypoint=tool[following],
        next_closing=shutting[following],
        sensed=np.array([measured, closing is not None, False, force is not None]),
    )
