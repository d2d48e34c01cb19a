"""The emulators' process: the devices' ports, and physics that keeps to the wall clock."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from robot_cell.channel import Channel, Message, parent_channel
from robot_cell.hardware import robotiq
from robot_cell.hardware import ur_protocol as ur
from robot_cell.mock.faults import Switchboard
from robot_cell.mock.robotiq import ModbusPort, Robotiq, UrCapPort
from robot_cell.mock.ur_controller import UrController
from robot_cell.mock.ur_ports import DashboardPort, Port, RtdePort, ScriptPort
from robot_cell.sim.model import TIMESTEP
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

# When this process is kept waiting, emulated time stops: the delay is not the client's doing.
_MOST_STEPS_AT_ONCE = 4


class EmulatedCell:
    def __init__(self, world: World) -> None:
        self._world = world
        self._reading = world.read()
        self._stamp = time.time()
        self.board = Switchboard()
        self._controller = UrController(self.board, self._reading.joints)
        self._gripper = Robotiq(self.board)
        self._clients: set[RtdePort] = set()

    def ports(self) -> dict[int, Callable[[], Port]]:
        return {
            ur.DASHBOARD_PORT: lambda: DashboardPort(self._controller),
            ur.SCRIPT_PORT: lambda: ScriptPort(self._controller),
            robotiq.URCAP_PORT: lambda: UrCapPort(self._gripper),
            robotiq.MODBUS_PORT: lambda: ModbusPort(self._gripper),
            # Last, because clients take it as the sign that the controller is up.
            ur.RTDE_PORT: lambda: RtdePort(self._controller, self.board, self._clients),
        }

    async def run(self) -> None:
        due, outputs = time.monotonic(), None
        while True:
            await asyncio.sleep(due - time.monotonic())
            steps = 1 + max(0, int((time.monotonic() - due) / TIMESTEP))
            due += steps * TIMESTEP
            for _ in range(min(steps, _MOST_STEPS_AT_ONCE)):
                closing = self._gripper.step(TIMESTEP, self._reading)
                self._world.step(self._controller.step(TIMESTEP), closing)
                self._reading = self._world.read()
            self._stamp = time.time()
            if outputs is None or not self.board.faults.stale_state:
                outputs = self._controller.outputs(self._reading, self._world.data.qvel[:6])
            if not self.board.faults.silent_link:
                for client in self._clients:
                    client.publish(outputs)

    async def answer(self, request: Message) -> dict[str, Any]:
        if request["kind"] == "switch":
            self.board.switch(**request["changes"])
        elif request["kind"] == "load":
            world = await asyncio.to_thread(World, find_task(request["task"]), request["seed"])
            if self._controller.target is not None:
                return {"loaded": False}
            self._world, self._reading = world, world.read()
            self._controller.setpoint = self._reading.joints
            self._gripper.write(POS=0)
            return {"loaded": True}
        return {
            "stamp": self._stamp,
            "positions": self._world.data.qpos,
            "speeds": self._world.data.qvel,
            "facts": asdict(self._controller.record)
            | {
                "program": self._controller.program.name,
                "servoing": self._controller.target is not None,
                "teaching": self._controller.teaching,
                "gripper_activations": self._gripper.activations,
                "gripper_request": self._gripper.requests["POS"],
            },
        }


async def _serve(channel: Channel, setup: Message) -> None:
    cell = EmulatedCell(World(find_task(setup["task"]), setup["seed"]))
    cell.board.switch(**setup["faults"])
    loop = asyncio.get_running_loop()
    for port, protocol in cell.ports().items():
        await loop.create_server(protocol, setup["address"], port)
    asked = asyncio.Event()
    loop.add_reader(channel.socket, asked.set)

    async def answer_parent() -> None:
        while await asked.wait():
            asked.clear()
            if request := channel.receive():
                channel.send("answer", **await cell.answer(request))

    await asyncio.gather(cell.run(), answer_parent())


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        asyncio.run(_serve(*parent_channel()))
