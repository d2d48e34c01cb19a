"""The loop's own classes around a simulated cell, in one process: for benchmarks and tests.

It steps as the lockstep graph does, without ROS and without the wrist camera.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from leap_core.arrays import Rgb
from leap_core.failures import TaskError, Undone
from leap_core.primitives import Primitive, named_things
from leap_core.values import Chunk, Frame
from mask_tracker.grounder import Grounder, GrounderSettings
from mask_tracker.segmenter import Box
from mask_tracker.task_masks import TaskMasks
from mask_tracker.thing import Sighting
from primitive_assembler.monitor import MonitorSettings, SwitchMonitor
from primitive_assembler.outcomes import Outcomes
from primitive_assembler.rules import Rules
from primitive_assembler.supervisor import CHECKERS, FRAMES, LOOP_NODES, Supervisor
from primitive_assembler.task import Phase, SupervisorSettings, Task
from robot_cell.sim.cell import SimulatedCell
from vla_executor.executor import Executor, Moment
from vla_executor.policy import Policy

PERIOD = 0.1  # s between frames, and from a frame to its chunk
_GROUNDING_LATENCY = 1.0  # s

Planner = Callable[[str, Rgb], tuple[list[str], list[Primitive]]]


@dataclass(frozen=True)
class Models:
    plan: Planner
    grounder: Grounder
    rules: Rules
    policy: Policy


class RememberingGrounder(Grounder):
    """A scene's first picture is the same in every trial, so it is grounded once."""

    def __init__(self) -> None:
        super().__init__(GrounderSettings())
        self._first: dict[int, list[Sighting]] = {}

    def find(
        self, names: Sequence[str], frame: Frame, chosen: Mapping[str, Box] | None = None
    ) -> list[Sighting]:
        if frame.stamp:
            return super().find(names, frame, chosen)
        key = hash((*names, frame.rgb.tobytes()))
        if key not in self._first:
            self._first[key] = super().find(names, frame, chosen)
        return self._first[key]


class InProcessLoop:
    """One task's. `settings` must not require acceptance."""

    def __init__(self, cell: SimulatedCell, models: Models, settings: SupervisorSettings) -> None:
        self._cell, self._models = cell, models
        self._supervisor = Supervisor(settings)
        self._monitoring = MonitorSettings()
        self._outcomes = Outcomes(self._monitoring.drawer_open) if settings.closed_loop else None
        self._masks: TaskMasks | None = None
        self._now = 0.0

    def run(self, instruction: str) -> Task:
        supervisor = self._supervisor
        for source in (*LOOP_NODES, FRAMES):
            supervisor.hear(source, 0.0)
        task = supervisor.start(instruction, 0.0)
        work = {
            Phase.PLANNING: self._plan,
            Phase.GROUNDING: self._ground,
            Phase.EXECUTING: self._execute,
        }
        while task.phase is not Phase.IDLE:
            try:
                work.get(task.phase, self._come_to_rest)(task)
            except TaskError as error:  # noqa: PERF203
                undone = error.primitive if isinstance(error, Undone) else None
                supervisor.take_failure(task.id, error, undone)
        return task

    def _scene(self) -> Frame:
        return self._cell.world.capture_scene(self._now)

    def _plan(self, task: Task) -> None:
        steps, plan = self._models.plan(task.request, self._scene().rgb)
        self._supervisor.take_blueprint(task.id, steps)
        self._supervisor.take_plan(task.id, plan)

    def _ground(self, task: Task) -> None:
        scene, arm, names = self._scene(), self._cell.state(self._now), named_things(task.plan)
        if self._masks:
            self._masks.resume(task.plan, scene, arm)
        else:
            grounder = self._models.grounder
            self._masks = TaskMasks(grounder, names, {}, scene, arm, None, _GROUNDING_LATENCY)
            self._masks.follow(task.plan)
        for source in CHECKERS:
            self._supervisor.plan_passed(task.id, source)

    def _execute(self, task: Task) -> None:
        assert self._masks
        cell, rules, timeout = self._cell, self._models.rules, self._monitoring.primitive_timeout
        monitor = SwitchMonitor(task.plan, rules, timeout, self._outcomes)
        executor = Executor(self._models.policy, task.id)
        cell.controller.allow(task.id)
        while True:
            arm = cell.state(self._now)
            if arm.stop:
                self._supervisor.take_arm(arm.task_id, arm.stop, moving=arm.moving)
                return
            tracks = {track.name: track for track in self._masks.update(self._scene(), None, arm)}
            if monitor.update(arm, tracks):
                self._masks.done = monitor.index
                self._supervisor.primitive_done(task.id, monitor.index - 1)
            if monitor.finished:
                return
            chunk: Chunk | None = Chunk(task.id, -1, self._now, 0.0, 1.0)
            if not monitor.waiting:
                primitive, *later = task.plan[monitor.index :]
                following = later[0].kind if later else None
                moment = Moment(monitor.index, primitive, arm, tracks, None, following)
                chunk = executor.step(moment, PERIOD)
            self._advance()
            if chunk:
                cell.controller.submit(chunk, self._now)

    def _come_to_rest(self, _task: Task) -> None:
        self._cell.controller.allow("")
        while self._cell.controller.moving:
            self._advance()
        arm = self._cell.state(self._now)
        tracks = self._masks.tracks(self._scene(), None) if self._masks else []
        self._supervisor.take_arm("", arm.stop, moving=False)
        self._supervisor.take_view(
            next((t.name for t in tracks if t.held), ""), holding=arm.holding
        )

    def _advance(self) -> None:
        self._cell.advance(PERIOD)
        self._now += PERIOD
