"""The one check that every chunk passes before the arm sees it, and the watch on the arm itself."""

import math

import numpy as np

from leap_core.arrays import Floats, Pose
from leap_core.failures import FailureCode, TaskError
from leap_core.values import Chunk
from robot_cell import kinematics
from robot_cell.clearance import Clearance
from robot_cell.limits import WORKSPACE_INSET, Limits

MAX_WAYPOINTS = 200
MAX_PERIOD = 1.0  # s
MAX_LEAD = 2.0  # s from now to a chunk's first waypoint
# A pose this little outside the workspace is a policy's noise, and is moved back inside.
CLAMP_MARGIN = 0.02  # m
_LARGEST = 1e6  # m or rad: more could overflow the kinematics
_FORCE_NOISE = 5.0  # N


def refuse(text: str) -> TaskError:
    return TaskError(FailureCode.GUARD_STOP, f"The guard stopped the arm: {text}.")


class Guard:
    """Turns a chunk into joint waypoints that are safe to follow, or raises."""

    def __init__(self, limits: Limits, tool: Pose) -> None:
        self._limits = limits
        self._tool = tool
        self._low = np.array(limits.workspace_min) + WORKSPACE_INSET
        self._high = np.array(limits.workspace_max) - WORKSPACE_INSET
        self._joint_min = np.array(limits.joint_min)
        self._joint_max = np.array(limits.joint_max)
        self._clearance = Clearance(limits, tool)
        self._force_limit = limits.stop_force

    def warm_up(self, joints: Floats) -> None:
        self._clearance.obstacle(joints, joints)

    def check_form(self, chunk: Chunk, trajectory_time: float) -> None:
        """Refuse a chunk whose numbers make no sense."""
        count = len(chunk.waypoints)
        if count > MAX_WAYPOINTS:
            raise refuse(f"a chunk has more than {MAX_WAYPOINTS} waypoints")
        if chunk.waypoints.shape[1:] not in ((4, 4), (6,)) or len(chunk.gripper_closing) != count:
            raise refuse("a chunk needs a pose or six joints, and a gripper command, for each step")
        timing = (chunk.start, chunk.period, chunk.observed_at)
        if not ((np.abs(chunk.waypoints) < _LARGEST).all() and np.isfinite(timing).all()):
            raise refuse("a chunk holds a value that is huge or not finite")
        if not 1e-3 <= chunk.period <= MAX_PERIOD:
            raise refuse(f"a chunk's period of {chunk.period:g} s is not in 0.001 to {MAX_PERIOD}")
        if chunk.start > trajectory_time + MAX_LEAD:
            raise refuse(f"a chunk starts {chunk.start - trajectory_time:.3g} s in the future")

    def joint_path(self, waypoints: Floats, start: Floats, *, from_rest: bool = False) -> Floats:
        """The joints of each waypoint, checked all along the way from `start`."""
        path = np.vstack(
            [start, waypoints if waypoints.ndim == 2 else self._solve(waypoints, start)]
        )
        if (turn := np.abs(np.diff(path, axis=0)).max()) > self._limits.waypoint_angle:
            raise refuse(f"a waypoint turns a joint by {turn:.3g} rad in one step")
        beyond = ((path[1:] < self._joint_min) | (path[1:] > self._joint_max)).any(axis=0)
        if beyond.any():
            raise refuse(f"{kinematics.JOINT_NAMES[beyond.argmax()]} would pass its limit")
        positions = np.array([kinematics.forward(joints, self._tool)[:3, 3] for joints in path])
        distances = np.linalg.norm(np.diff(positions, axis=0), axis=1)
        if from_rest and distances[0] > self._limits.first_distance:
            raise refuse(f"the first waypoint is {distances[0]:.2f} m from where the arm stands")
        if distances.max() > self._limits.waypoint_distance:
            raise refuse(f"a waypoint is {distances.max():.2f} m from the one before it")
        for before, joints, position in zip(path, path[1:], positions[1:], strict=False):
            if obstacle := self._clearance.obstacle(before, joints):
                raise refuse(f"on the way to {_format(position)}, {obstacle}")
        return path[1:]

    def check_arm(self, joints: Floats, force: Floats, command: Floats) -> None:
        """Refuse to go on with an arm that is blocked, pushed or not following."""
        felt = math.hypot(*force)
        # Written so that a reading of NaN fails too.
        if not felt <= self._force_limit:
            raise refuse(f"the tool feels {felt:.0f} N, and the limit is {self._force_limit:.0f} N")
        self._force_limit = max(
            self._limits.stop_force, min(self._force_limit, felt + _FORCE_NOISE)
        )
        errors = np.abs(joints - command)
        if not errors.max() <= self._limits.tracking_error:
            name = kinematics.JOINT_NAMES[errors.argmax()]
            raise refuse(f"{name} is {errors.max():.2f} rad from its command")

    def tolerate(self, force: Floats) -> None:
        """Let the arm back out of a contact that is over the limit, but not press harder."""
        felt, limit = math.hypot(*force), self._limits.stop_force
        self._force_limit = felt + _FORCE_NOISE if felt > limit else limit

    def _solve(self, poses: Pose, near: Floats) -> Floats:
        inside = poses.copy()
        inside[:, :3, 3] = np.clip(poses[:, :3, 3], self._low, self._high)
        excess = np.abs(inside - poses).max(axis=(1, 2))
        if excess.max() > CLAMP_MARGIN:
            raise refuse(f"{_format(poses[excess.argmax(), :3, 3])} is outside the workspace")
        path = []
        for pose in inside:
            if (joints := kinematics.inverse(pose, near, self._tool)) is None:
                raise refuse(f"the pose at {_format(pose[:3, 3])} is out of reach")
            path.append(near := joints)
        return np.array(path)


def _format(position: Floats) -> str:
    return "({:.3g}, {:.3g}, {:.3g}) m".format(*position)
