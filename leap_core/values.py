"""What the parts of the loop tell each other. Poses are of the tool centre point, in base_link."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Depth, Floats, Mask, Points, Pose, Rgb
from leap_core.failures import TaskError
from leap_core.geometry import Camera

DEPTH_UNIT = 0.00025  # m, the L515's
STROKE = 0.085  # m, the 2F-85's widest opening
LOST_BELOW = 0.3  # a track's confidence


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture, with depth aligned to it where the camera gives any."""

    stamp: float
    camera: Camera
    rgb: Rgb
    depth: Depth | None = None

    def points(self, mask: Mask) -> Points:
        """The points in base_link of the masked pixels that have depth."""
        if self.depth is None:
            return np.empty((0, 3))
        rows, columns = np.nonzero(mask & (self.depth > 0))
        return self.camera.unproject(columns, rows, self.depth[rows, columns])


@dataclass(frozen=True, eq=False)
class ArmState:
    """The arm and the gripper at one moment; `msg/ArmState.msg` describes the fields."""

    stamp: float
    joints: Floats
    tool: Pose
    reference: Pose
    force: Floats
    gripper_opening: float
    gripper_closing: bool
    holding: bool
    moving: bool
    trajectory_time: float
    task_id: str = ""
    stop: TaskError | None = None


@dataclass(frozen=True, eq=False)
class Chunk:
    """Evenly timed waypoints: N×4×4 poses or N×6 joint angles, with a gripper command for each."""

    task_id: str
    primitive_index: int
    observed_at: float
    start: float  # trajectory time of the first waypoint
    period: float
    waypoints: Floats = field(default_factory=lambda: np.empty((0, 4, 4)))
    gripper_closing: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, dtype=bool))

    @property
    def times(self) -> Floats:
        return self.start + self.period * np.arange(len(self.waypoints), dtype=float)


@dataclass(frozen=True, eq=False)
class Patch:
    """A mask, stored as the box around it."""

    left: int = 0
    top: int = 0
    pixels: Mask = field(default_factory=lambda: np.zeros((0, 0), dtype=bool))

    @property
    def window(self) -> tuple[slice, slice]:
        height, width = self.pixels.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)

    def full(self, height: int, width: int) -> Mask:
        mask = np.zeros((height, width), dtype=bool)
        mask[self.window] = self.pixels
        return mask


@dataclass(frozen=True, eq=False)
class Track:
    """One named thing in one frame."""

    name: str
    points: Points  # its surface as first seen, moved to where it is now
    confidence: float = 1.0
    age: float = 0.0  # s since it was last seen
    scene: Patch = field(default_factory=Patch)
    wrist: Patch = field(default_factory=Patch)
    seen: Mask | None = None  # which of the points this frame confirms; None if nobody looked
    held: bool = False
    stale: bool = False  # its shape has changed, and it is about to be grounded again


@dataclass(frozen=True, eq=False)
class Route:
    """The way of one carry; `msg/Route.msg` describes the fields."""

    primitive_index: int
    start: Floats
    goal: Floats
    waypoints: Points = field(default_factory=lambda: np.empty((0, 3)))
    refusal: str = ""
    filmstrip: Rgb | None = None
