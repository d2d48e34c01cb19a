"""Cuts demonstrations into primitives, with the live loop's grounder, tracker and rules."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from rich.progress import track
from safetensors.numpy import save_file

from leap_core.arrays import Rgb
from leap_core.commands import console
from leap_core.dataset import Episode, episode_indices
from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.files import atomic_path, read_yaml, write_text
from leap_core.primitives import Kind, Primitive, named_things
from leap_core.progress import Progress
from leap_planner.blueprint import BlueprintPlanner, BlueprintSettings
from leap_training.segments import Outcome, outcome_path, samples_path
from mask_tracker.grounder import Grounder, GrounderSettings
from mask_tracker.tracker import Tracker
from primitive_assembler.library import write_library
from primitive_assembler.monitor import MonitorSettings, SwitchMonitor
from primitive_assembler.planner import PlannerSettings, PrimitivePlanner
from primitive_assembler.rules import Rules, rules_path
from vla_executor.network import POINTS

Sequencer = Callable[[str, Rgb], Sequence[Primitive]]
_KEPT = {"instruction", "cell_id", "fps"}


def disassemble(
    source: Path, out: Path, grounding: GrounderSettings, monitoring: MonitorSettings
) -> list[Outcome]:
    """Work through the episodes that `out` has no outcome for. The source is only read."""
    indices = episode_indices(source)
    if not indices:
        raise InputError(f"{source} holds no recorded episode")
    grounder, rules = Grounder(grounding), Rules(rules_path(monitoring.rules))
    sequencer = _sequencer(out / "sequences.json")
    for index in track(
        [i for i in indices if not outcome_path(out, i).exists()], "Disassembling", console=console
    ):
        episode = Episode(source, index)
        outcome = Outcome(episode=index, **episode.record.model_dump(include=_KEPT))
        try:
            plan = sequencer(episode.record.instruction, next(episode.scene_frames()).rgb)
            monitor = SwitchMonitor(plan, rules, monitoring.primitive_timeout)
            ends = _cut(episode, grounder, monitor, samples_path(out, index))
            outcome = outcome.model_copy(update={"primitives": tuple(plan), "ends": tuple(ends)})
        except TaskError as error:
            outcome = outcome.model_copy(update={"discarded": error.text})
        write_text(outcome_path(out, index), outcome.model_dump_json())
    outcomes = [read_yaml(outcome_path(out, index), Outcome) for index in indices]
    kept = {item.instruction: list(item.primitives) for item in outcomes if not item.discarded}
    if kept:
        write_library(out / "library.yaml", list(kept.items()))
    return outcomes


def _sequencer(path: Path) -> Sequencer:
    """Asks the planners once for each instruction, and keeps answers where users can edit them."""
    schema = dict[str, list[Primitive]]
    known = read_yaml(path, schema) if path.exists() else {}

    @cache
    def planners() -> tuple[BlueprintPlanner, PrimitivePlanner]:
        return BlueprintPlanner(BlueprintSettings()), PrimitivePlanner(PlannerSettings())

    def sequence(instruction: str, image: Rgb) -> list[Primitive]:
        if instruction not in known:
            blueprint, primitives = planners()
            known[instruction] = primitives.plan(blueprint.plan(instruction, image), image)
            write_text(path, TypeAdapter(schema).dump_json(known, indent=2).decode())
        return known[instruction]

    return sequence


def _cut(episode: Episode, grounder: Grounder, monitor: SwitchMonitor, out: Path) -> list[int]:
    """Write what the policy would have seen at each frame, and return where primitives end."""
    plan, tracker, progress = monitor.plan, None, None
    ends: list[int] = []
    rows = []
    for frame, (arm, scene) in enumerate(
        zip(episode.arm_states(), episode.scene_frames(), strict=True)
    ):
        tracker = tracker or Tracker(grounder.find(named_things(plan), scene), arm)
        tracker.update(scene, arm)
        tracks = {item.name: item for item in tracker.tracks(scene.stamp)}
        if not monitor.finished and monitor.update(arm, tracks):
            ends.append(frame)
            progress = progress if monitor.finished else None
        primitive = plan[min(monitor.index, len(plan) - 1)]
        thing = tracks[primitive.object]
        progress = progress or Progress(arm, thing.points)
        progress.update(arm, thing.points)
        rows.append(
            {
                "kind": list(Kind).index(primitive.kind),
                "clouds": [t.points[:POINTS] for t in (thing, tracks.get(primitive.target, thing))],
                "has_target": bool(primitive.target),
                "reference": arm.reference,
                "tool": arm.tool[:3, 3],
                "force": arm.force,
                "peak_force": progress.peak_force,
                "object_shift": progress.object_shift,
                "gripper": [arm.gripper_opening, arm.gripper_closing, arm.holding],
            }
        )
    if not monitor.finished:
        text = f"The recording ends before {plan[monitor.index]} does."
        raise TaskError(FailureCode.PRIMITIVE_TIMEOUT, text)
    arrays = {name: [row[name] for row in rows] for name in rows[0]}
    actions = dict(zip(("waypoint", "closing"), episode.actions(), strict=True))
    with atomic_path(out) as scratch:
        save_file({k: np.array(v, np.float32) for k, v in (arrays | actions).items()}, scratch)
    return ends
