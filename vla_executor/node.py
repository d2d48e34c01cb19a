"""The executor's node: answers every frame with a chunk."""

from collections import deque
from dataclasses import replace
from pathlib import Path

import torch
from pydantic import Field

from leap_core.files import Strict
from leap_core.ros import convert, topics
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_core.values import Chunk
from leap_ros.msg import ActivePrimitive, CellInfo, PrimitivePlan, TaskEvent, TrackedMasks
from vla_executor.executor import Executor
from vla_executor.policy import SHIPPED_POLICY, PointPolicy

_TICK = 1e-4  # s, less than any two frames are apart


class ExecutorSettings(Strict):
    policy: str = Field(
        default="", description="A file from `leap-train policy`; empty for the shipped one"
    )
    lockstep_latency: float = Field(
        default=0.0,
        ge=0,
        le=1,
        description="From frame to chunk in lockstep, s; 0 measures it instead",
    )


class ExecutorNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("vla_executor")
        torch.set_num_threads(1)
        self._settings = declare(self, ExecutorSettings)
        self._policy = PointPolicy(Path(self._settings.policy or SHIPPED_POLICY))
        self._cell_id = self._task_id = ""
        self._executor: Executor | None = None
        self._active: ActivePrimitive | None = None
        self._masks: deque[TrackedMasks] = deque(maxlen=topics.MASKS.depth)
        self._latencies = deque([0.1], maxlen=10)
        self._busy_until = 0.0
        self._chunks = self.publisher(topics.CHUNKS)
        self.subscribe(topics.CELL_INFO, self._on_cell)
        self.subscribe(topics.PLAN, self._on_plan)
        self.subscribe(topics.MASKS, self._on_masks)
        # After a stall, only the newest frame is worth an answer.
        self.subscribe(replace(topics.ACTIVE_PRIMITIVE, depth=1), self._on_active)

    def _on_cell(self, info: CellInfo) -> None:
        self._cell_id = info.cell_id

    def _on_plan(self, plan: PrimitivePlan) -> None:
        self._task_id, self._executor, self._busy_until = plan.task_id, None, 0.0
        with self.working_on(plan.task_id):
            self._policy.contract.check(map(convert.from_primitive, plan.primitives), self._cell_id)
            self._executor = Executor(self._policy, plan.task_id)
            self.report(plan.task_id, TaskEvent.PLAN_CHECKED)

    def _on_masks(self, masks: TrackedMasks) -> None:
        self._masks.append(masks)
        self._answer()

    def _on_active(self, active: ActivePrimitive) -> None:
        self._active = active
        self._answer()

    def _answer(self) -> None:
        active = self._active
        masks = next((m for m in self._masks if active and m.header == active.header), None)
        if active is None or masks is None:
            return
        self._active = None
        stamp, fixed = convert.seconds(active.header.stamp), self._settings.lockstep_latency
        chunk = Chunk(active.task_id, -1, stamp, 0.0, 1 / self._policy.contract.rate)
        if self._executor and active.index >= 0 and active.task_id == self._task_id:
            if stamp < self._busy_until - _TICK:
                chunk = replace(chunk, task_id="")  # the simulated model is still thinking
            else:
                with self.working_on(active.task_id):
                    chunk = self._executor.step(
                        active.index,
                        convert.from_primitive(active.primitive),
                        convert.from_arm_state(masks.arm),
                        convert.from_tracks(masks),
                        fixed or sorted(self._latencies)[-2:][0],
                    )
                self._busy_until = stamp + fixed
                self._latencies.append(self.now - stamp)
        self._chunks.publish(convert.to_chunk(chunk, fixed))


def main() -> None:
    run(ExecutorNode)
