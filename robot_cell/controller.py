"""Guard, then interpolator: the one path from a chunk to a servo command, in every cell."""

from dataclasses import dataclass

from leap_core.arrays import Floats, Pose
from leap_core.failures import FailureCode, TaskError
from leap_core.values import ArmState, Chunk
from robot_cell import kinematics
from robot_cell.guard import Guard
from robot_cell.interpolator import Interpolator, Waypoint
from robot_cell.limits import Limits

_CLOCK_SKEW = 0.1  # s that an observation may seem to come from the future
_REACHED = 1e-6  # s
_STANDING = 1e-3  # of its normal rate: trajectory time is as good as still


@dataclass(frozen=True, eq=False)
class Reading:
    """What the arm and the gripper measured."""

    stamp: float
    joints: Floats
    force: Floats  # on the tool, in base_link
    gripper_opening: float
    holding: bool
    speed_scale: float = 1.0


class Controller:
    """Follows the chunks of the one task that it has been told to allow, and nothing else."""

    def __init__(
        self, limits: Limits, cycle: float, reading: Reading, tool: Pose = kinematics.DEFAULT_TOOL
    ) -> None:
        self._limits = limits
        self._cycle = cycle
        self._tool = tool
        self._guard = Guard(limits, tool)
        self._interpolator = Interpolator(limits, tool, cycle, reading.joints)
        self.task_id = ""
        self._newest_observation = -float("inf")
        self._held_for = 0.0
        self._drop_reason = ""
        self.latched: TaskError | None = None

    @property
    def moving(self) -> bool:
        return self._interpolator.moving

    @property
    def gripper_closing(self) -> bool | None:
        """The gripper command, or None while no chunk has given one."""
        return self._interpolator.gripper_closing

    def warm_up(self) -> None:
        """Compile the kinematics now, so that the first chunk does not wait for it."""
        joints = self._interpolator.reference
        kinematics.inverse(kinematics.forward(joints, self._tool), joints, self._tool)
        kinematics.jacobian(kinematics.link_frames(joints, self._tool))
        self._guard.warm_up(joints)

    def allow(self, task_id: str) -> None:
        """Follow this task from now on; "" brakes and follows none."""
        if task_id != self.task_id:
            self.task_id = task_id
            self._newest_observation = -float("inf")  # the clock may have been set back
            self._held_for = 0.0
            self._drop_reason = ""
            self._interpolator.follow([])

    def stop(self, reason: TaskError) -> None:
        """Brake, forget every target and stay stopped until `reset`. The gripper stays as it is."""
        self.latched = self.latched or reason
        self._interpolator.follow([])

    def reset(self, reading: Reading) -> None:
        """Clear a latched stop, and go on from the measured joints."""
        self.require_rest()
        self.rest_at(reading.joints)
        self._guard.tolerate(reading.force)
        self.task_id = ""
        self.latched = None

    def require_rest(self) -> None:
        if self.task_id and not self.latched:
            raise TaskError(FailureCode.BUSY, "A task is running.")
        if self.moving:
            raise TaskError(FailureCode.BUSY, "The arm is still moving.")

    def rest_at(self, joints: Floats) -> None:
        """Take over the position of an arm that nothing commands, such as one guided by hand."""
        old = self._interpolator
        self._interpolator = Interpolator(self._limits, self._tool, self._cycle, joints, old.time)
        self._interpolator.gripper_closing = old.gripper_closing

    def submit(self, chunk: Chunk, now: float) -> None:
        """Splice a chunk in. A late or foreign one is dropped; an unsafe one latches a stop."""
        allowed = self.task_id and chunk.task_id == self.task_id and not self.latched
        if not allowed:
            return
        try:
            self._guard.check_form(chunk, self._interpolator.time)
            self._splice(chunk, now)
        except TaskError as error:
            self.stop(error)

    def _splice(self, chunk: Chunk, now: float) -> None:
        age = now - chunk.observed_at
        ahead = chunk.times > self._interpolator.time + _REACHED
        if len(ahead) == 0:
            self._interpolator.follow([])
            # A path that this brake has overtaken must not start the arm again.
            self._newest_observation = max(self._newest_observation, min(chunk.observed_at, now))
        elif not -_CLOCK_SKEW <= age <= self._limits.chunk_age or not ahead.any():
            self._drop_reason = f" The last one answered an observation {age:.2f} s old."
        elif chunk.observed_at >= self._newest_observation:
            joints = self._guard.joint_path(
                chunk.waypoints[ahead], self._interpolator.reference, from_rest=not self.moving
            )
            rows = zip(chunk.times[ahead], joints, chunk.gripper_closing[ahead], strict=True)
            self._interpolator.follow([Waypoint(float(t), q, bool(g)) for t, q, g in rows])
            self._newest_observation = chunk.observed_at
            self._held_for = 0.0
            self._drop_reason = ""

    def step(self, reading: Reading) -> Floats:
        """One servo cycle: returns the joint command."""
        interpolator = self._interpolator
        if not self.latched and (self.task_id or self.moving):
            try:
                self._guard.check_arm(reading.joints, reading.force, interpolator.command)
            except TaskError as error:
                self.stop(error)
        time_before, reference_before = interpolator.time, interpolator.reference
        scale = min(reading.speed_scale, 1.0) if reading.speed_scale > 0 else 0.0
        command = interpolator.step(scale, reading.force)
        # A path that a contact holds up goes stale too, and must not be resumed minutes later.
        standing = interpolator.time - time_before < _STANDING * self._cycle
        waiting = self.task_id and standing and (interpolator.reference == reference_before).all()
        self._held_for = self._held_for + self._cycle if waiting else 0.0
        if self._held_for > self._limits.hold_time:
            text = f"No usable chunk came for {self._limits.hold_time:g} s.{self._drop_reason}"
            self.stop(TaskError(FailureCode.POLICY_FAILED, text))
        return command

    def state(self, reading: Reading) -> ArmState:
        return ArmState(
            stamp=reading.stamp,
            joints=reading.joints,
            tool=kinematics.forward(reading.joints, self._tool),
            reference=kinematics.forward(self._interpolator.reference, self._tool),
            force=reading.force,
            gripper_opening=reading.gripper_opening,
            gripper_closing=bool(self.gripper_closing),
            holding=reading.holding,
            moving=self.moving,
            trajectory_time=self._interpolator.time,
            task_id=self.task_id,
            stop=self.latched,
        )
