"""Plays a recorded episode through a policy, and compares what each would do next."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats
from leap_core.canonical import Canonical, blank_canonical
from leap_core.dataset import Episode
from leap_core.files import atomic_path
from leap_core.primitives import named_things
from leap_core.progress import Progress
from leap_tools.planning import plan_picture
from mask_tracker.grounder import Grounder, GrounderSettings
from mask_tracker.task_masks import TaskMasks
from primitive_assembler.monitor import SwitchMonitor
from primitive_assembler.rules import Rules, rules_path
from vla_executor.actions import anchor_of, no_actions
from vla_executor.policy import Policy, PolicySettings

_AHEAD = 0.2  # s
_MOVED = 0.004  # m or rad; an axis that moved less says nothing


def check_open_loop(
    dataset: Path, index: int, settings: PolicySettings, gallery: str, out: Path, *, direct: bool
) -> dict[str, float | None]:
    """For each axis, the cosine between the two curves: 1 agrees and -1 is a flipped sign."""
    episode = Episode(dataset, index)
    poses, grips = episode.actions()
    with closing(Policy(settings)) as policy:
        policy.prepare()
        contract, nothing = policy.contract, no_actions(policy.contract)
        joint = contract.space == "joint"
        path = episode.column("observation.joints")[1:] if joint else poses
        predicted, recorded = [], []
        for frame, seen in enumerate(_direct(episode) if direct else _masked(episode, gallery)):
            actions = policy.act(seen, nothing, 0)[: max(1, round(_AHEAD * contract.rate))]
            later = frame + max(1, round(len(actions) / contract.rate * episode.record.fps)) - 1
            if later < len(path):
                origin = anchor_of(contract, seen.arm, nothing)
                predicted.append(
                    _change(origin, actions.waypoints[-1], actions.gripper_closing[-1])
                )
                recorded.append(_change(origin, path[later], grips[later]))
    names = [f"joint {i}" for i in range(1, 7)] if joint else ["x", "y", "z", "rx", "ry", "rz"]
    curves = dict(
        zip([*names, "gripper"], np.stack([predicted, recorded]).transpose(2, 0, 1), strict=True)
    )
    _plot(curves, episode.record.fps, out)
    return {
        name: float(ours @ theirs / max(np.linalg.norm(ours) * np.linalg.norm(theirs), 1e-12))
        if np.abs(theirs).max() > _MOVED
        else None
        for name, (ours, theirs) in curves.items()
    }


def _change(origin: Floats, waypoint: Floats, closes: bool) -> list[float]:
    if waypoint.ndim == 1:
        return [*(waypoint - origin), 2 * int(closes) - 1]
    turn = Rotation.from_matrix(waypoint[:3, :3] @ origin[:3, :3].T).as_rotvec()
    return [*(waypoint - origin)[:3, 3], *turn, 2 * int(closes) - 1]


def _direct(episode: Episode) -> Iterator[Canonical]:
    for arm, scene, wrist in episode.observations():
        pictures = scene.rgb, wrist.rgb
        yield replace(
            blank_canonical(), arm=arm, pictures=pictures, direct=episode.record.instruction
        )


def _masked(episode: Episode, gallery: str) -> Iterator[Canonical]:
    arm, scene, _ = next(episode.observations())
    plan = plan_picture(episode.record.instruction, scene.rgb)[1]
    grounder = Grounder(GrounderSettings(gallery=gallery))
    masks = TaskMasks(grounder, named_things(plan), {}, scene, arm)
    monitor, progress = SwitchMonitor(plan, Rules(rules_path("")), np.inf), None
    for arm, scene, wrist in episode.observations():
        tracks = {track.name: track for track in masks.update(scene, wrist, arm)}
        if monitor.update(arm, tracks):
            progress = None
        if monitor.finished:
            return
        primitive = plan[monitor.index]
        thing, target = tracks[primitive.object], tracks.get(primitive.target)
        progress = progress or Progress(arm, thing.points)
        progress.update(arm, thing.points)
        yield Canonical(primitive.kind, arm, thing, target, progress, (scene.rgb, wrist.rgb))


def _plot(curves: dict[str, Floats], fps: int, out: Path) -> None:
    figure = Figure(figsize=(9, 10), layout="constrained")
    figure.suptitle(f"Motion over the next {_AHEAD} s (m, rad); the gripper closes at 1")
    for axes, (name, (predicted, recorded)) in zip(
        figure.subplots(7, sharex=True), curves.items(), strict=True
    ):
        seconds = np.arange(len(recorded)) / fps
        axes.plot(seconds, recorded, label="recorded")
        axes.plot(seconds, predicted, "--", label="predicted")
        axes.set_ylabel(name)
    axes.set_xlabel("s")
    axes.legend()
    with atomic_path(out) as scratch:
        figure.savefig(scratch)
