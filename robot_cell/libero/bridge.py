"""Runs in LIBERO's own Python, which may be 3.8 and has none of our packages.

A request is a line of JSON. An answer is a line of JSON, then the raw bytes of any pictures.
Nothing but `judge` tells anything that the robot's own senses could not.
"""

from __future__ import annotations

import json
import re
import socket
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

import numpy as np

_SCENE, _WRIST = "agentview", "robot0_eye_in_hand"
_SETTLING_STEPS = 10  # the things are dropped onto the table, as in the published evaluations
_REST = [0.0] * 6 + [-1.0]


def _suite(name: str) -> Any:
    from libero.libero import benchmark

    return benchmark.get_benchmark_dict()[name]()


class Bridge:
    def __init__(self) -> None:
        self._env: Any = None
        self._source = ""

    def tasks(self, suite: str) -> dict[str, Any]:
        tasks = _suite(suite)
        return {"instructions": [tasks.get_task(i).language for i in range(tasks.n_tasks)]}

    def load(self, suite: str, task: int | str, seed: int, goal: str, init: str) -> dict[str, Any]:
        """With a `goal`, the task only lends its scene, and the layout is drawn from the seed."""
        from libero.libero import get_libero_path

        tasks = _suite(suite)
        index = tasks.get_task_names().index(task) if isinstance(task, str) else task
        found = tasks.get_task(index)
        path = Path(get_libero_path("bddl_files"), found.problem_folder, found.bddl_file)
        source = path.read_text()
        if goal:
            source = source[: source.index("(:goal")] + f"(:goal (And {goal}))\n)\n"
        if init:
            source = re.sub(r"\(Open \w+\)", "", source).replace("(:init", f"(:init {init}")
        self._open(source)
        self._env.seed(seed)  # which places the fixtures; a stored state does not hold them
        self._env.reset()
        if not goal:
            self._env.set_init_state(tasks.get_task_init_states(index)[seed])
        for _ in range(_SETTLING_STEPS):
            self._env.step(_REST)
        self._env.sim.forward()
        self._home = np.array(self._env.robots[0]._joint_positions)
        self._weight, self._succeeded = self._wrist_force(), False
        return {"cameras": [self._camera(_SCENE), self._camera(_WRIST)], **self._senses()}

    def step(self, action: list[float]) -> dict[str, Any]:
        # LIBERO's `done` is its success check, and an episode counts from the first step it holds.
        self._succeeded |= bool(self._env.step(action)[2])
        self._env.sim.forward()
        return self._senses()

    def home(self) -> dict[str, Any]:
        """Put the arm back in its first pose, and leave everything else as it is."""
        robot, sim = self._env.robots[0], self._env.sim
        sim.data.qvel[robot._ref_joint_vel_indexes] = 0
        robot.set_robot_joint_positions(self._home)
        robot.controller.update(force=True)
        robot.controller.reset_goal()
        return {**self._senses(), "force": [0.0] * 3}  # no motor has acted in this pose yet

    def look(self, size: int) -> dict[str, Any]:
        sim = self._env.sim
        scene, depth = sim.render(size, size, camera_name=_SCENE, depth=True)
        wrist = sim.render(size, size, camera_name=_WRIST)
        near, far = sim.model.stat.extent * np.array(
            [sim.model.vis.map.znear, sim.model.vis.map.zfar]
        )
        depth = (near * far / (far - depth.astype(float) * (far - near))).astype("<f4")
        # OpenGL's first row is the lowest.
        return {"payload": b"".join(picture[::-1].tobytes() for picture in (scene, wrist, depth))}

    def judge(self) -> dict[str, Any]:
        return {"succeeded": self._succeeded}

    def _open(self, source: str) -> None:
        from libero.libero.envs import OffScreenRenderEnv

        if source == self._source:
            return
        if self._env:
            self._env.close()
        self._env, self._source = None, ""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "task.bddl")
            path.write_text(source)
            # Pictures are slow to draw, so they are taken only when asked for.
            self._env = OffScreenRenderEnv(
                bddl_file_name=str(path), use_camera_obs=False, ignore_done=True
            )
        self._source = source

    def _camera(self, name: str) -> dict[str, Any]:
        """With the pose of its optical frame; MuJoCo's cameras look along -z, with y up."""
        sim, pose = self._env.sim, np.eye(4)
        index = sim.model.camera_name2id(name)
        pose[:3, :3] = sim.data.cam_xmat[index].reshape(3, 3) * (1, -1, -1)
        pose[:3, 3] = sim.data.cam_xpos[index]
        return {"pose": pose.tolist(), "fovy": float(sim.model.cam_fovy[index])}

    def _wrist_force(self) -> Any:
        robot = self._env.robots[0]
        frame = self._env.sim.data.get_site_xmat(robot.gripper.naming_prefix + "ft_frame")
        return frame @ robot.ee_force

    def _senses(self) -> dict[str, Any]:
        """The pose is robosuite's `eef_pos` and `eef_quat`, as in LIBERO's demonstrations."""
        data, robot = self._env.sim.data, self._env.robots[0]
        tool = np.eye(4)
        tool[:3, :3] = data.get_body_xmat(robot.robot_model.eef_name)
        tool[:3, 3] = data.site_xpos[robot.eef_site_id]
        left, right = data.qpos[robot._ref_gripper_joint_pos_indexes]
        force = self._weight - self._wrist_force()
        return {"tool": tool.tolist(), "opening": float(left - right), "force": force.tolist()}


def main() -> None:
    bridge = Bridge()
    with socket.socket(fileno=int(sys.argv[1])) as link, link.makefile("rb") as requests:
        for line in requests:
            request = json.loads(line)
            try:
                answer = getattr(bridge, request.pop("kind"))(**request)
            except Exception as error:  # noqa: BLE001
                traceback.print_exc()
                answer = {"error": f"{type(error).__name__}: {error}"}
            payload = answer.pop("payload", b"")
            link.sendall(json.dumps({**answer, "bytes": len(payload)}).encode() + b"\n" + payload)


if __name__ == "__main__":
    main()
