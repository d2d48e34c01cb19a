"""The limits that every command must keep to."""

from math import pi, tau

from pydantic import Field, model_validator

from leap_core.files import Strict

Vector = tuple[float, float, float]
Six = tuple[float, float, float, float, float, float]
# The UR5e's own range, less 0.1 rad. Its elbow turns half as far as the other joints.
_TURN, _HALF = tau - 0.1, pi - 0.1

# Smoothing averages joint angles, which lets the tool swing a little wider and faster than its
# reference. The reference therefore keeps this far inside the workspace and the tool's speeds.
WORKSPACE_INSET = 0.003  # m
SPEED_HEADROOM = 1.02


class Limits(Strict):
    """The defaults suit the simulated cell."""

    workspace_min: Vector = Field(
        default=(0.147, -0.603, 0.005), description="Tool's lowest x, y, z, m"
    )
    workspace_max: Vector = Field(
        default=(0.853, 0.603, 0.603), description="Tool's highest x, y, z, m"
    )
    tool_speed: float = Field(default=0.357, gt=0, le=1, description="m/s")
    tool_turn_rate: float = Field(default=1.224, gt=0, le=3, description="rad/s")
    joint_speed: float = Field(default=1.2, gt=0, le=3.1, description="rad/s")
    joint_acceleration: float = Field(default=15.0, ge=1, le=40, description="rad/s²")
    joint_jerk: float = Field(default=600.0, ge=20, le=5000, description="rad/s³")
    waypoint_distance: float = Field(default=0.15, gt=0, le=0.5, description="Longest step, m")
    waypoint_angle: float = Field(
        default=0.6, gt=0, le=1.5, description="Longest step of a joint, rad"
    )
    contact_force: float = Field(
        default=12.0, gt=0, le=100, description="The tool presses no harder, N"
    )
    chunk_age: float = Field(default=1.5, gt=0, le=10, description="Oldest observation acted on, s")
    hold_time: float = Field(default=5.0, gt=0, le=60, description="Longest wait for a chunk, s")
    first_distance: float = Field(
        default=0.1, gt=0, le=0.5, description="Longest step from rest, m"
    )
    stop_force: float = Field(default=150.0, gt=0, le=250, description="Latches a stop, N")
    tracking_error: float = Field(
        default=0.2, gt=0, le=1, description="A joint this far from its command latches a stop, rad"
    )
    joint_min: Six = Field(
        default=(-_TURN, -_TURN, -_HALF, -_TURN, -_TURN, -_TURN), description="rad"
    )
    joint_max: Six = Field(default=(_TURN, _TURN, _HALF, _TURN, _TURN, _TURN), description="rad")
    singularity: float = Field(
        default=0.08, ge=0.03, le=0.5, description="Nearest to a straight elbow or wrist, rad"
    )
    table_height: float = Field(default=0.0, ge=-2, le=1, description="Of its top, in base_link, m")
    fixtures: tuple[float, ...] = Field(
        default=(), description="Boxes to keep out of; for each, its lowest and highest x, y, z, m"
    )
    clearance: float = Field(
        default=0.004,
        ge=0.003,
        le=0.1,
        description="From the table, the fixtures and the arm itself, m",
    )
    camera_centre: Vector = Field(
        default=(0.0, 0.09, -0.143), description="Wrist camera's, in tcp, m"
    )
    camera_radius: float = Field(default=0.035, ge=0, le=0.15, description="With its bracket, m")

    @model_validator(mode="after")
    def _ranges_are_ordered(self) -> "Limits":
        if len(self.fixtures) % 6:
            raise ValueError("fixtures needs six numbers for each box")
        ranges = {
            "workspace": self.workspace_min + self.workspace_max,
            "joint": self.joint_min + self.joint_max,
        } | {
            f"fixture {i // 6 + 1}": self.fixtures[i : i + 6]
            for i in range(0, len(self.fixtures), 6)
        }
        for name, ends in ranges.items():
            if any(low >= high for low, high in zip(ends, ends[len(ends) // 2 :], strict=False)):
                raise ValueError(f"each lowest {name} value must be below the highest")
        return self
