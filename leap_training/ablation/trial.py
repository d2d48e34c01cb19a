"""One closed-loop trial of a variant, in this process. The truth only says when it succeeds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from leap_core.arrays import Floats, Points
from leap_core.contract import Contract
from leap_core.failures import TaskError
from leap_core.primitives import Kind, Primitive, named_things
from leap_core.values import ArmState, Frame, Track
from leap_tools.in_process import PERIOD
from leap_training.ablation.blobs import SceneMemory
from leap_training.ablation.chooser import NOTHING, Chooser, chosen_clouds
from leap_training.ablation.training import Trained
from leap_training.ablation.variants import THEN, words_of
from mask_tracker.grounder import Grounder
from mask_tracker.task_masks import TaskMasks
from primitive_assembler.monitor import SwitchMonitor
from primitive_assembler.rules import Rules
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.model import CELL_ID
from robot_cell.sim.world import World
from vla_executor.executor import Executor, Moment
from vla_executor.point_policy import PointPolicy
from vla_executor.policy import Policy, PolicySettings

STEP_LIMIT = 12.0  # s for each step of an instruction; the longest demonstration has 9.2
_SETTLING = 1.0  # s for which a loop that has stopped is still judged
_TASK_ID = "ablation"
_CONTRACT = Contract(
    cell_id=CELL_ID, space="cartesian", gripper="1 closes", cameras=("scene depth",), rate=10.0
)

Steps = Sequence[tuple[str, Sequence[Primitive]]]  # of an instruction, each with its plan


class _Listener(PointPolicy):
    words: Tensor

    def __init__(self, trained: Trained) -> None:
        self.network = trained.network

    def infer(self, request: Mapping[str, Any], timeout: float = 0.0) -> Floats:
        return super().infer({**request, "purpose": self.words.numpy()})


class _VariantPolicy(Policy):
    def __init__(self, model: _Listener) -> None:
        self._settings, self._model, self.contract = PolicySettings(), model, _CONTRACT


class Trial:
    """No outcome checks, retries or veto on a release: those need masks and primitives."""

    def __init__(self, world: World, trained: Trained, grounder: Grounder, rules: Rules) -> None:
        self._cell = SimulatedCell(world, Limits())
        self._trained, self._grounder, self._rules = trained, grounder, rules
        self._model = _Listener(trained)
        self._memory = SceneMemory(world.cameras()[0]) if trained.chooser else None
        self._masks: TaskMasks | None = None
        self.seconds, self.success = 0.0, False

    def run(self, steps: Steps, *, one_by_one: bool = False) -> str:
        """Why it failed, or "". One by one, a step ends with its time or when the policy rests."""
        variant, cell, ending = self._trained.variant, self._cell, ""
        plan = [primitive for _, primitives in steps for primitive in primitives]
        if variant.masks or variant.disassembly:
            scene, arm = cell.world.capture_scene(), cell.state(0.0)
            try:
                self._masks = TaskMasks(self._grounder, named_things(plan), {}, scene, arm, None, 1)
            except TaskError as error:
                return f"Not grounded: {error}"
            self._masks.follow(plan if variant.disassembly else [])
        cell.controller.allow(_TASK_ID)
        for part in [[step] for step in steps] if one_by_one else [steps]:
            try:
                ending = self._execute(part)
            except TaskError as error:  # noqa: PERF203
                ending = str(error)
        cell.controller.allow("")
        for _ in range(round(_SETTLING / PERIOD)):
            if not self.success:
                self._advance()
        return "" if self.success else f"{ending} ({'; '.join(truth.unmet_goals(cell.world))})"

    def _execute(self, steps: Steps) -> str:
        variant, cell, limit = self._trained.variant, self._cell, STEP_LIMIT * len(steps)
        instruction = THEN.join(text for text, _ in steps)
        plan = [primitive for _, primitives in steps for primitive in primitives]
        monitor = SwitchMonitor(plan, self._rules, limit)  # stays at 0 without disassembly
        executor = Executor(_VariantPolicy(self._model), _TASK_ID, direct=instruction)
        for _ in range(round(limit / PERIOD)):
            if self.success:
                break
            arm, scene = cell.state(self.seconds), cell.world.capture_scene(self.seconds)
            if arm.stop:
                raise arm.stop
            masks = self._masks
            tracks = {t.name: t for t in masks.update(scene, None, arm)} if masks else {}
            if masks and variant.disassembly and monitor.update(arm, tracks):
                masks.done = monitor.index
                if monitor.finished:
                    return "The last primitive ended."
            primitive = plan[monitor.index]
            self._model.words = words_of(variant, instruction, primitive)
            if chooser := self._trained.chooser:
                clouds = self._choose(chooser, scene, arm)
            else:
                clouds = _masked([primitive] if variant.disassembly else plan, tracks)
            shown = Primitive(primitive.kind if variant.disassembly else Kind.MOVE, *clouds)
            tracks = {role: Track(role, points) for role, points in clouds.items()}
            chunk = executor.step(Moment(monitor.index, shown, arm, tracks), PERIOD)
            self._advance()
            if chunk:
                cell.controller.submit(chunk, self.seconds)
        return "The time ran out."

    @torch.inference_mode()
    def _choose(self, chooser: Chooser, scene: Frame, arm: ArmState) -> dict[str, Points]:
        assert self._memory
        clouds, looks = (torch.from_numpy(part)[None] for part in self._memory.update(scene, arm))
        chosen = chooser(looks, self._model.words[None]).argmax(dim=2)
        if arm.holding:
            chosen[0, 0] = NOTHING
        thing, place = chosen_clouds(clouds, chosen, torch.tensor(arm.tool[None, :3, 3]))[0].numpy()
        return {"object": thing} | ({} if chosen[0, 1] == NOTHING else {"target": place})

    def _advance(self) -> None:
        self._cell.advance(PERIOD)
        self.seconds += PERIOD
        self.success = not truth.unmet_goals(self._cell.world)


def _masked(plan: Sequence[Primitive], tracks: Mapping[str, Track]) -> dict[str, Points]:
    """All the objects as one mask and all the targets as another, as a tinted picture has them."""
    names = {"object": {p.object for p in plan}, "target": {p.target for p in plan} - {""}}
    return {
        role: np.stack([tracks[name].points for name in sorted(own)], axis=1).reshape(-1, 3)
        for role, own in names.items()
        if own
    }
