"""What the servo process tells the arm's node, fifty times a second."""

from dataclasses import dataclass

from leap_core.values import ArmState


@dataclass(frozen=True)
class Report:
    state: ArmState  # without the gripper's readings, which the node has
    grip: bool | None  # whether the gripper should close now; None leaves it as it is
    in_control: bool
    freedrive: bool
    speed_scale: float
    periods: list[float]  # s between the servo commands since the last report
