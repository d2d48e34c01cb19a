"""What can be switched on in the emulators."""

from pydantic import Field

from leap_core.files import Strict


class Faults(Strict):
    protective_stop: bool = Field(default=False, description="Lasts until the dashboard unlocks it")
    safeguard_stop: bool = Field(
        default=False, description="Pauses the program, which resumes after it"
    )
    emergency_stop: bool = Field(
        default=False, description="Ends the program and blinds the gripper"
    )
    powered_off: bool = Field(default=False, description="The arm is off, and its joints read zero")
    silent_link: bool = Field(default=False, description="No RTDE data passes, either way")
    stale_state: bool = Field(default=False, description="The controller repeats one state")
    local_control: bool = Field(default=False, description="The pendant is not in remote control")
    registers_in_use: bool = Field(
        default=False, description="A fieldbus holds the lower registers"
    )
    jammed: bool = Field(default=False, description="The joints ignore their targets")
    speed_slider: float = Field(default=1.0, ge=0, le=1, description="The pendant's")
    push: float = Field(default=0.0, ge=-500, le=500, description="Felt by the tool along x, N")
    jog: float = Field(
        default=0.0, ge=-1, le=1, description="A person turns the free base joint, rad/s"
    )
    gripper_inactive: bool = Field(default=False, description="Lasts until it is activated")
    gripper_fault: int = Field(
        default=0, ge=0, le=15, description="From 10 up, lasts until it is reset"
    )
    gripper_silent: bool = Field(default=False, description="The gripper does not answer")


class Switchboard:
    """The faults now. The emulated devices clear some of them, as the real ones do."""

    def __init__(self) -> None:
        self.faults = Faults()

    def switch(self, **changes: object) -> None:
        self.faults = Faults.model_validate(self.faults.model_dump() | changes)
