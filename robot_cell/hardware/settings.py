"""How the arm and the gripper are reached and set up."""

from ipaddress import IPv4Address
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from leap_core.files import Strict
from robot_cell.kinematics import DEFAULT_TOOL
from robot_cell.limits import Limits, Six, Vector


class UrSettings(Strict):
    robot_ip: str = Field(description="The UR controller's IPv4 address; there is no default")
    dry_run: bool = Field(default=False, description="Do everything but move")
    payload_mass: float = Field(
        default=1.1, ge=0, le=5, description="Of everything on the flange, kg"
    )
    payload_centre: Vector = Field(default=(0.0, 0.008, 0.055), description="From the flange, m")
    tool_point: Six = Field(
        default=(0.0, 0.0, float(DEFAULT_TOOL[2, 3]), 0.0, 0.0, 0.0),
        description="From the flange: x, y, z, m, and a rotation vector",
    )
    upper_registers: bool = Field(
        default=False, description="Use RTDE registers 24 to 47, not 0 to 23"
    )
    watchdog: float = Field(
        default=0.05,
        ge=0.02,
        le=5,
        description="Our silence after which the controller stops the arm, s",
    )
    state_timeout: float = Field(
        default=0.1, ge=0.02, le=5, description="The controller's silence that latches a stop, s"
    )
    connect_timeout: float = Field(
        default=20.0,
        gt=0,
        le=600,
        description="A controller that answers later needs `leap reset`, s",
    )
    lookahead: float = Field(default=0.05, ge=0.03, le=0.2, description="servoj's smoothing, s")
    gain: float = Field(default=300.0, ge=100, le=2000, description="servoj's gain")
    realtime_priority: int = Field(
        default=0,
        ge=0,
        le=90,
        description="Of the servo process on a real-time kernel; 0 leaves it alone",
    )

    @field_validator("robot_ip")
    @classmethod
    def _is_an_address(cls, text: str) -> str:
        return str(IPv4Address(text))


class GripperSettings(Strict):
    transport: Literal["urcap", "modbus_tcp", "modbus_serial"] = Field(
        default="urcap",
        description="Robotiq's URCap, UR's RS485 URCap, or a serial adapter on this PC",
    )
    device: str = Field(
        default="", validate_default=True, description="For modbus_serial, such as /dev/ttyUSB0"
    )
    speed: int = Field(default=255, ge=0, le=255, description="0 is 20 mm/s and 255 is 150 mm/s")
    force: int = Field(default=30, ge=0, le=255, description="0 is 20 N and 255 is 235 N")
    closed_position: int = Field(
        default=230, ge=100, le=255, description="Its reading when the pads touch"
    )
    timeout: float = Field(
        default=0.5, gt=0, le=10, description="Its silence that latches a stop, s"
    )

    @field_validator("device")
    @classmethod
    def _is_named(cls, device: str, info: ValidationInfo) -> str:
        # Left to itself, the library would write to every serial port that it finds.
        if info.data.get("transport") == "modbus_serial" and device in ("", "auto"):
            raise ValueError("modbus_serial needs the device's path")
        return device


class StatedLimits(Limits):
    """A real arm never falls back on the simulator's speed and force; config/ur5e.yaml has ours."""

    tool_speed: float = Field(gt=0, le=1, description="m/s")
    stop_force: float = Field(gt=0, le=250, description="Latches a stop, N")
