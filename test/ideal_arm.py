"""A controller with an arm that is always exactly where it was told to be."""

import numpy as np

from leap_core.geometry import make_pose, tool_down
from leap_core.values import Chunk
from robot_cell import kinematics
from robot_cell.controller import Controller, Reading
from robot_cell.sim.world import ELBOW_UP

CYCLE = 0.002


def joints_at(position):
    return kinematics.inverse(make_pose(position, tool_down()), ELBOW_UP)


class IdealArm:
    def __init__(self, limits, joints):
        self.now = 1000.0
        self.force = np.zeros(3)
        self.commands = [joints] * 3
        self.controller = Controller(limits, CYCLE, self.reading())
        self.controller.allow("task")

    def reading(self, speed_scale=1.0):
        return Reading(self.now, self.commands[-1], self.force, 0.085, False, speed_scale)

    def state(self):
        return self.controller.state(self.reading())

    def run(self, duration, speed_scale=1.0):
        for _ in range(round(duration / CYCLE)):
            self.commands.append(self.controller.step(self.reading(speed_scale)))
            self.now += CYCLE

    def resume(self):
        self.controller.reset(self.reading())
        self.controller.allow("task")

    def send(self, waypoints, *, closing=False, age=0.0, task="task"):
        start, grip = self.state().trajectory_time + 0.1, np.full(len(waypoints), closing)
        chunk = Chunk(task, 0, self.now - age, start, 0.1, np.array(waypoints), grip)
        self.controller.submit(chunk, self.now)

    def line(self, offset, count=10):
        """Poses from the reference to `offset` beyond it."""
        pose = self.state().reference
        shares = np.linspace(0, 1, count + 1)[1:, None]
        return make_pose(pose[:3, 3] + shares * offset, pose[:3, :3])
