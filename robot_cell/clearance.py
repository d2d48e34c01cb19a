"""Whether the arm may pass through a joint configuration. Its parts are modelled as capsules."""

import numba
import numpy as np

from leap_core.arrays import Floats, Pose
from robot_cell.kinematics import DH_A, DH_D, link_frames
from robot_cell.limits import WORKSPACE_INSET, Limits

_TOOL_FRAME = 7
# Each part's frame in `link_frames`, the two ends of its axis there, and its radius.
_PARTS = {
    "base": (0, (0, 0, 0.0), (0, 0, 0.165), 0.078),
    "upper arm": (2, (-DH_A[1], 0, 0.138), (0, 0, 0.138), 0.062),
    "elbow": (2, (0, 0, 0.138), (0, 0, 0.04), 0.062),
    "forearm": (3, (-DH_A[2], 0, 0.007), (0, 0, 0.007), 0.045),
    "first wrist joint": (4, (0, -DH_D[3] - 0.02, 0), (0, 0, 0), 0.045),
    "second wrist joint": (4, (0, 0, -0.03), (0, 0, DH_D[4]), 0.045),
    "third wrist joint": (6, (0, 0, -0.13), (0, 0, -0.02), 0.045),
    "gripper": (6, (0, 0, 0.0), (0, 0, 0.06), 0.047),
    "knuckles": (_TOOL_FRAME, (-0.045, 0, -0.075), (0.045, 0, -0.075), 0.036),
    "fingers": (_TOOL_FRAME, (-0.045, 0, -0.012), (0.045, 0, -0.012), 0.012),
}
_NAMES = (*_PARTS, "wrist camera")
_HAND = _NAMES[_NAMES.index("gripper") :]
# The parts that can meet. Neighbours overlap by design.
_MEETINGS = {
    "base": _NAMES[_NAMES.index("forearm") :],
    "upper arm": _NAMES[_NAMES.index("first wrist joint") :],
    "elbow": _HAND,
    "forearm": ("third wrist joint", *_HAND),
    "first wrist joint": _HAND[1:],
}
_PAIRS = np.array(
    [(_NAMES.index(a), _NAMES.index(b)) for a, others in _MEETINGS.items() for b in others]
)
# How far any part moves for each radian of each joint, at most, m.
_LEVERS = np.array([1.15, 1.15, 0.75, 0.35, 0.3, 0.15])
_STEP = 0.01  # m that any part moves between two checked configurations
_BOW = 0.001  # m of the inset that a segment between two poses on its edge may use
_SHOULDER_LEVER = 0.5  # m: turns the singularity limit into the wrist's distance from the base
_CLEAR, _WORKSPACE, _SINGULAR, _TABLE, _FIXTURE, _ITSELF = range(6)


class Clearance:
    def __init__(self, limits: Limits, tool: Pose) -> None:
        camera = _TOOL_FRAME, limits.camera_centre, limits.camera_centre, limits.camera_radius
        parts = np.array([(i, *a, *b, radius) for i, a, b, radius in (*_PARTS.values(), camera)])
        workspace = np.array([limits.workspace_min, limits.workspace_max])
        workspace += (WORKSPACE_INSET - _BOW) * np.array([[1], [-1]])
        fixtures = np.array(limits.fixtures, dtype=float).reshape(-1, 2, 3)
        margins = limits.singularity, limits.table_height, limits.clearance
        self._cell = tool, parts, workspace, fixtures, margins

    def obstacle(self, start: Floats, end: Floats) -> str:
        """What is in the way of the straight line between two configurations, or ""."""
        kind, first, second = _sweep(start, end, *self._cell)
        if kind == _CLEAR:
            return ""
        if kind == _WORKSPACE:
            return "the tool would be outside the workspace"
        if kind == _SINGULAR:
            return f"the path is too near the {('shoulder', 'elbow', 'wrist')[first]} singularity"
        other = {_TABLE: "the table", _FIXTURE: f"fixture {second + 1}"}.get(kind)
        return f"the {_NAMES[first]} would hit {other or 'the ' + _NAMES[second]}"


@numba.njit(cache=True)
def _sweep(
    start: Floats,
    end: Floats,
    tool: Pose,
    parts: Floats,
    workspace: Floats,
    fixtures: Floats,
    margins: tuple[float, float, float],
) -> tuple[int, int, int]:
    singularity, table, clearance = margins
    steps = int((np.abs(end - start) * _LEVERS).sum() / _STEP) + 1
    axes = np.empty((len(parts), 2, 3))
    for step in range(1, steps + 1):
        joints = start + (end - start) * (step / steps)
        frames = link_frames(joints, tool)
        for k in range(3):
            outside = max(workspace[0, k] - frames[7, k, 3], frames[7, k, 3] - workspace[1, k])
            if outside > 0:
                return _WORKSPACE, 0, 0
        # The Jacobian's determinant is the product of these three.
        reach = frames[5, 0, 3] * frames[1, 0, 0] + frames[5, 1, 3] * frames[1, 1, 0]
        for i, factor in enumerate((reach / _SHOULDER_LEVER, np.sin(joints[2]), np.sin(joints[4]))):
            if abs(factor) < np.sin(singularity):
                return _SINGULAR, i, 0
        _place(parts, frames, axes)
        for part in range(1, len(parts)):
            room = parts[part, 7] + clearance
            if min(axes[part, 0, 2], axes[part, 1, 2]) - table < room:
                return _TABLE, part, 0
            for box in range(len(fixtures)):
                if _from_box(axes[part], fixtures[box]) < room:
                    return _FIXTURE, part, box
        for pair in range(len(_PAIRS)):
            a, b = _PAIRS[pair, 0], _PAIRS[pair, 1]
            if _between(axes[a], axes[b]) < parts[a, 7] + parts[b, 7] + clearance:
                return _ITSELF, b, a
    return _CLEAR, 0, 0


@numba.njit(cache=True)
def _place(parts: Floats, frames: Pose, axes: Floats) -> None:
    for part in range(len(parts)):
        frame = int(parts[part, 0])
        for end in range(2):
            for row in range(3):
                value = frames[frame, row, 3]
                for k in range(3):
                    value += frames[frame, row, k] * parts[part, 1 + 3 * end + k]
                axes[part, end, row] = value


@numba.njit(cache=True)
def _from_box(segment: Floats, box: Floats) -> float:
    """The distance is convex along the segment, so its slope's sign leads to the nearest point."""
    low, high, squared = 0.0, 1.0, 0.0
    for _ in range(14):
        middle, slope, squared = (low + high) / 2, 0.0, 0.0
        for k in range(3):
            along = segment[1, k] - segment[0, k]
            point = segment[0, k] + middle * along
            outside = point - min(max(point, box[0, k]), box[1, k])
            slope += outside * along
            squared += outside**2
        low, high = (low, middle) if slope > 0 else (middle, high)
    return float(np.sqrt(squared))


@numba.njit(cache=True)
def _between(first: Floats, second: Floats) -> float:
    """The distance between two segments (Ericson, Real-Time Collision Detection, 5.1.9)."""
    uu = vv = 1e-12
    uv = uw = vw = ww = 0.0
    for k in range(3):
        u, v, w = first[1, k] - first[0, k], second[1, k] - second[0, k], first[0, k] - second[0, k]
        uu, vv, ww = uu + u * u, vv + v * v, ww + w * w
        uv, uw, vw = uv + u * v, uw + u * w, vw + v * w
    s = min(max((uv * vw - uw * vv) / max(uu * vv - uv * uv, 1e-24), 0.0), 1.0)
    t = min(max((uv * s + vw) / vv, 0.0), 1.0)
    s = min(max((uv * t - uw) / uu, 0.0), 1.0)
    squared = ww + s * s * uu + t * t * vv + 2 * (s * uw - t * vw - s * t * uv)
    return float(np.sqrt(max(squared, 0.0)))
