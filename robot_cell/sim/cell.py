"""A world behind the same controller as a real arm. Live runs and demonstrations both use it."""

from leap_core.values import ArmState
from robot_cell.controller import Controller
from robot_cell.limits import Limits
from robot_cell.sim.disturbances import Disturbance
from robot_cell.sim.model import TIMESTEP
from robot_cell.sim.world import World


class SimulatedCell:
    def __init__(self, world: World, limits: Limits) -> None:
        self.world = world
        self.controller = Controller(limits, TIMESTEP, world.read())
        self.disturbance = Disturbance(world)

    def advance(self, duration: float) -> None:
        for _ in range(round(duration / TIMESTEP)):
            command = self.controller.step(self.world.read())
            self.disturbance.step()
            self.world.step(command, self.controller.gripper_closing)

    def state(self, stamp: float) -> ArmState:
        return self.controller.state(self.world.read(stamp))
