"""The limits that every command must keep to."""

from pydantic import Field

from leap_core.files import Strict

Vector = tuple[float, float, float]


class Limits(Strict):
    """The defaults suit the simulated cell."""

    workspace_min: Vector = Field((0.15, -0.6, 0.008), description="Tool's lowest x, y, z, m")
    workspace_max: Vector = Field((0.85, 0.6, 0.6), description="Tool's highest x, y, z, m")
    tool_speed: float = Field(0.35, gt=0, le=1, description="m/s")
    tool_turn_rate: float = Field(1.2, gt=0, le=3, description="rad/s")
    joint_speed: float = Field(1.2, gt=0, le=3.1, description="rad/s")
    joint_acceleration: float = Field(15.0, ge=1, le=40, description="rad/s²")
    joint_jerk: float = Field(600.0, ge=20, le=5000, description="rad/s³")
    waypoint_distance: float = Field(0.15, gt=0, le=0.5, description="Longest step, m")
    waypoint_angle: float = Field(0.6, gt=0, le=1.5, description="Longest step of a joint, rad")
    contact_force: float = Field(12.0, gt=0, le=100, description="The tool presses no harder, N")
    chunk_age: float = Field(1.5, gt=0, le=10, description="Oldest observation acted on, s")
    hold_time: float = Field(5.0, gt=0, le=60, description="Longest wait for a chunk, s")
