"""The executor's node: answers every frame with a chunk."""

import time
from collections import deque
from dataclasses import replace
from typing import Any

import torch
from pydantic import Field

from leap_core.contract import policy_failure
from leap_core.files import Strict
from leap_core.primitives import Primitive
from leap_core.ros import convert, topics
from leap_core.ros.frames import Observation, observe
from leap_core.ros.node import LeapNode, run
from leap_core.ros.parameters import declare
from leap_core.values import Chunk
from leap_ros import msg
from vla_executor.executor import Executor, Moment
from vla_executor.policy import Policy, PolicySettings

_TICK = 1e-4  # s, less than any two frames are apart
_FRAME_AGE = 0.1  # s, until it has been measured


class ExecutorSettings(Strict):
    direct: bool = Field(
        default=False, description="The baseline: the whole instruction, and no masks"
    )
    blocking: float = Field(
        default=0.0, ge=0, le=10, description="The baseline: wait for each chunk, run this long, s"
    )
    lockstep_latency: float = Field(
        default=0.0, ge=0, le=1, description="From frame to chunk in lockstep, s; 0 measures it"
    )


class ExecutorNode(LeapNode):
    def __init__(self) -> None:
        super().__init__("vla_executor")
        torch.set_num_threads(1)
        self._settings = declare(self, ExecutorSettings)
        self._policy = Policy(declare(self, PolicySettings))
        self._cell_id = self._task_id = ""
        self.problem = "waiting for cell_info"  # which can take seconds to reach a late node
        self._request = msg.PlanRequest()
        self._executor: Executor | None = None
        self._plan: list[Primitive] = []
        self._active: msg.ActivePrimitive | None = None
        self._masks: deque[msg.TrackedMasks] = deque(maxlen=topics.MASKS.depth)
        self._frames: deque[Observation] = deque(maxlen=topics.MASKS.depth)
        self._latencies: deque[float] = deque(maxlen=10)
        self._busy_until = 0.0
        self._routing = self._passed = False
        self._routes = msg.Routes()
        self._chunks = self.publisher(topics.CHUNKS)
        self.subscribe(topics.CELL_INFO, self._on_cell)
        self.subscribe(topics.PLAN_REQUEST, self._on_request)
        self.subscribe(topics.TASK_STATE, self._on_state)
        self.subscribe(topics.PLAN, self._on_plan)
        self.subscribe(topics.ROUTES, self._on_routes)
        self.subscribe(topics.MASKS, self._on_masks)
        # After a slow answer, only the newest frame is worth another.
        self.subscribe(replace(topics.ACTIVE_PRIMITIVE, depth=1), self._on_active)
        if self._policy.may_take_pictures:  # the point policy is spared their traffic
            observe(self, self._on_frame)

    def _on_cell(self, info: msg.CellInfo) -> None:
        self._cell_id, self.problem = info.cell_id, ""

    def _on_request(self, request: msg.PlanRequest) -> None:
        self._request = request

    def _on_plan(self, plan: msg.PrimitivePlan) -> None:
        self._task_id, self._executor, self._busy_until = plan.task_id, None, 0.0
        policy, settings = self._policy, self._settings
        with self.working_on(plan.task_id):
            policy.prepare()
            self._plan = [convert.from_primitive(primitive) for primitive in plan.primitives]
            policy.contract.check([] if settings.direct else self._plan, self._cell_id)
            if settings.direct and policy.contract.continues:
                raise policy_failure("works from masks, and so has no direct mode")
            if self._routing and not policy.contract.takes_points:
                raise policy_failure(
                    "works from pictures, which show no waypoint; switch routing off"
                )
            direct = self._request.instruction if settings.direct else ""
            self._executor = Executor(policy, plan.task_id, direct, settings.blocking)
            self._latencies.extend([policy.seconds + _FRAME_AGE] * 2)
            self._passed = False
            self._pass_plan()

    def _on_state(self, state: msg.TaskState) -> None:
        self._routing = state.routing

    def _on_routes(self, routes: msg.Routes) -> None:
        self._routes = routes
        self._pass_plan()

    def _pass_plan(self) -> None:
        """With routing, only once every carry has a route."""
        routes = list(map(convert.from_route, self._routes.routes)) if self._routing else []
        routed = self._routes.task_id == self._task_id and not any(r.refusal for r in routes)
        if self._executor and not self._passed and (routed or not self._routing):
            self._passed = True
            self._executor.follow(routes)
            self.report(self._task_id, msg.TaskEvent.PLAN_CHECKED)

    def _on_masks(self, masks: msg.TrackedMasks) -> None:
        self._masks.append(masks)
        self._answer()

    def _on_frame(self, seen: Observation) -> None:
        self._frames.append(seen)
        self._answer()

    def _on_active(self, active: msg.ActivePrimitive) -> None:
        self._active = active
        self._answer()

    def _answer(self) -> None:
        active = self._active
        if active is None:
            return
        masks, frame = (_of(active.header, recent) for recent in (self._masks, self._frames))
        watching = self._executor is not None and self._policy.contract.takes_pictures
        if masks is None or (watching and frame is None):
            return
        self._active = None
        stamp, fixed = convert.seconds(active.header.stamp), self._settings.lockstep_latency
        chunk = Chunk(active.task_id, -1, stamp, 0.0, 1.0)  # without waypoints, it brakes
        if self._executor and active.index >= 0 and active.task_id == self._task_id:
            executor, self._executor = self._executor, None  # after a failure, ask no more
            with self.working_on(active.task_id):
                thinking = stamp < self._busy_until - _TICK
                fresh = None if thinking else self._step(executor, active, masks, frame)
                # A chunk of no task changes nothing, but lets a lockstep cell go on.
                chunk = fresh or replace(chunk, task_id="")
                self._executor = executor
        self._chunks.publish(convert.to_chunk(chunk, fixed or self._policy.seconds))

    def _step(
        self,
        executor: Executor,
        active: msg.ActivePrimitive,
        masks: msg.TrackedMasks,
        frame: Observation | None,
    ) -> Chunk | None:
        stamp, fixed = convert.seconds(active.header.stamp), self._settings.lockstep_latency
        # Simulated time does not reach this node while it waits, so the wall clock times the wait.
        age, started = max(0.0, self.now - stamp), time.monotonic()
        moment = Moment(
            active.index,
            convert.from_primitive(active.primitive),
            convert.from_arm_state(masks.arm),
            convert.from_tracks(masks),
            (frame.scene.rgb, frame.wrist.rgb) if frame else None,
            next((later.kind for later in self._plan[active.index + 1 :]), None),
        )
        latency = active.replayed_latency or fixed or sorted(self._latencies)[-2]
        inputs = dict.fromkeys((topics.MASKS, topics.ACTIVE_PRIMITIVE), active.header.stamp)
        inputs |= frame.stamps(topics.SCENE_COLOUR, topics.WRIST_COLOUR) if frame else {}
        seed = msg.Decision.UNKNOWN_SEED if self._policy.remote else msg.Decision.NO_CHANCE
        self.deciding("chunk", active.task_id, active.header, inputs, seed, latency=latency)
        chunk = executor.step(moment, latency)
        if chunk:
            self._busy_until = stamp + fixed
            self._latencies.append(age + time.monotonic() - started)
        return chunk

    def close(self) -> None:
        self._policy.close()


def _of(header: Any, recent: deque[Any]) -> Any:
    return next((item for item in recent if item.header == header), None)


def main() -> None:
    run(ExecutorNode)
