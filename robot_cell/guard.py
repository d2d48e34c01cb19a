"""The one check that every chunk passes before the arm sees it."""

import numpy as np

from leap_core.arrays import Floats, Pose
from leap_core.failures import FailureCode, TaskError
from leap_core.values import Chunk
from robot_cell import kinematics
from robot_cell.limits import Limits

MAX_WAYPOINTS = 200
MAX_PERIOD = 1.0  # s
MAX_LEAD = 2.0  # s from now to a chunk's first waypoint
# A pose this little outside the workspace is a policy's noise, and is moved back inside.
CLAMP_MARGIN = 0.02  # m
_PATH_STEP = 0.02  # rad between the checked points of a segment
_PATH_TOLERANCE = 0.001  # m: a joint-space segment bows a little between two poses on the boundary


def refuse(text: str) -> TaskError:
    return TaskError(FailureCode.GUARD_STOP, f"The guard stopped the arm: {text}.")


class Guard:
    """Turns a chunk into joint waypoints that are safe to follow, or raises."""

    def __init__(self, limits: Limits, tool: Pose) -> None:
        self._limits = limits
        self._tool = tool
        self._low = np.array(limits.workspace_min)
        self._high = np.array(limits.workspace_max)

    def check_form(self, chunk: Chunk, trajectory_time: float) -> None:
        """Refuse a chunk whose numbers make no sense."""
        count = len(chunk.waypoints)
        if chunk.waypoints.shape[1:] not in ((4, 4), (6,)) or len(chunk.gripper_closing) != count:
            raise refuse("a chunk needs a pose or six joints, and a gripper command, for each step")
        if count > MAX_WAYPOINTS:
            raise refuse(f"a chunk has {count} waypoints, and the most is {MAX_WAYPOINTS}")
        timing = (chunk.start, chunk.period, chunk.observed_at)
        if not (np.isfinite(chunk.waypoints).all() and np.isfinite(timing).all()):
            raise refuse("a chunk holds a value that is not finite")
        if not 1e-3 <= chunk.period <= MAX_PERIOD:
            raise refuse(f"a chunk's period of {chunk.period:g} s is not in 0.001 to {MAX_PERIOD}")
        if chunk.start > trajectory_time + MAX_LEAD:
            raise refuse(f"a chunk starts {chunk.start - trajectory_time:.3g} s in the future")

    def joint_path(self, waypoints: Floats, start: Floats) -> Floats:
        """The joints of each waypoint, checked all along the way from `start`."""
        path = []
        for waypoint in waypoints:
            joints = waypoint if waypoint.ndim == 1 else self._solve(waypoint, start)
            self._check_segment(start, joints)
            path.append(joints)
            start = joints
        return np.array(path)

    def _solve(self, pose: Pose, near: Floats) -> Floats:
        inside = pose.copy()
        inside[:3, 3] = np.clip(pose[:3, 3], self._low, self._high)
        self._check_position(pose[:3, 3], CLAMP_MARGIN)
        joints = kinematics.inverse(inside, near, self._tool)
        if joints is None:
            raise refuse(f"the pose at {_format(pose[:3, 3])} is out of reach")
        return joints

    def _check_segment(self, start: Floats, end: Floats) -> None:
        turn = np.abs(end - start).max()
        if turn > self._limits.waypoint_angle:
            raise refuse(f"a waypoint turns a joint by {turn:.3g} rad in one step")
        origin = kinematics.forward(start, self._tool)[:3, 3]
        steps = int(turn / _PATH_STEP) + 1
        for step in range(1, steps + 1):
            position = kinematics.forward(start + (end - start) * step / steps, self._tool)[:3, 3]
            self._check_position(position, _PATH_TOLERANCE)
        distance = np.linalg.norm(position - origin)
        if distance > self._limits.waypoint_distance:
            raise refuse(f"a waypoint is {distance:.2f} m from the one before it")

    def _check_position(self, position: Floats, margin: float) -> None:
        if np.maximum(self._low - position, position - self._high).max() > margin:
            raise refuse(f"{_format(position)} is outside the workspace")


def _format(position: Floats) -> str:
    return "({:.3g}, {:.3g}, {:.3g}) m".format(*position)
