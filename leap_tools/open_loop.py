"""Plays a recorded episode through a policy, and compares what each would do next."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats
from leap_core.canonical import Canonical, blank_canonical
from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.files import atomic_path
from leap_tools.planning import plan_picture
from leap_training.disassembly import Settings
from leap_training.disassembly.cutting import cut
from leap_training.disassembly.masking import Masker
from leap_training.readers.demonstration import Demonstration, EpisodeError, reading
from leap_training.readers.recorded import Recorded
from leap_training.segments import Outcome
from leap_training.segments.replay import replay
from primitive_assembler.rules import Rules, rules_path
from vla_executor.actions import anchor_of, no_actions
from vla_executor.policy import Policy, PolicySettings

_PLOTS = (".png", ".jpg", ".jpeg", ".pdf", ".svg")
_AHEAD = 0.2  # s
_MOVED = 0.004  # m or rad; an axis that moved less says nothing


def check_open_loop(
    dataset: Path, index: int, settings: PolicySettings, gallery: str, out: Path, *, direct: bool
) -> dict[str, float | None]:
    """For each axis, the cosine between the two curves: 1 agrees and -1 is a flipped sign."""
    if out.suffix.lower() not in _PLOTS:
        raise InputError(f"{out} must end in one of {', '.join(_PLOTS)}")
    try:
        with reading():
            shown = Recorded(dataset).read(index)
        return _compare(shown, _direct(shown) if direct else _masked(shown, gallery), settings, out)
    except EpisodeError as error:
        raise InputError(f"episode {index} of {dataset}: {error}") from error


def _compare(
    shown: Demonstration, views: Iterator[Canonical], settings: PolicySettings, out: Path
) -> dict[str, float | None]:
    grips = shown.motion.next_closing
    with closing(Policy(settings)) as policy:
        policy.prepare()
        contract, nothing = policy.contract, no_actions(policy.contract)
        joint = contract.space == "joint"
        path = shown.motion.joints[1:] if joint else shown.motion.waypoint
        predicted, recorded = [], []
        for frame, seen in enumerate(views):
            actions = policy.act(seen, nothing, 0)[: max(1, round(_AHEAD * contract.rate))]
            later = frame + max(1, round(len(actions) / contract.rate * shown.fps)) - 1
            if later < len(path):
                origin = anchor_of(contract, seen.arm, nothing)
                predicted.append(
                    _change(origin, actions.waypoints[-1], actions.gripper_closing[-1])
                )
                recorded.append(_change(origin, path[later], grips[later]))
    if not predicted:
        raise InputError(f"the episode is over within {_AHEAD} s, which leaves nothing to compare")
    names = [f"joint {i}" for i in range(1, 7)] if joint else ["x", "y", "z", "rx", "ry", "rz"]
    curves = dict(
        zip([*names, "gripper"], np.stack([predicted, recorded]).transpose(2, 0, 1), strict=True)
    )
    _plot(curves, shown.fps, out)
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


def _direct(shown: Demonstration) -> Iterator[Canonical]:
    frames = range(len(shown.motion))
    pairs = zip(shown.pictures(frames), shown.pictures(frames, wrist=True), strict=True)
    for frame, pictures in enumerate(pairs):
        arm = shown.motion.arm(frame)
        yield replace(blank_canonical(), arm=arm, pictures=pictures, direct=shown.instruction)


def _masked(shown: Demonstration, gallery: str) -> Iterator[Canonical]:
    """As disassembly would give it to training, but with the pauses, and up to the plan's end."""
    plan = plan_picture(shown.instruction, next(shown.pictures([0])))[1]
    masks = Masker(Settings(gallery=gallery)).track(shown, tuple(plan), {})
    if masks.missing:
        raise TaskError(FailureCode.OBJECT_NOT_FOUND, masks.missing)
    ends = cut(shown.motion, masks, plan, Rules(rules_path("")))[0]
    outcome = Outcome(episode=0, primitives=tuple(plan), ends=ends)
    count = ends[-1] if len(ends) == len(plan) else None
    return (sample.seen for sample in islice(replay(outcome, shown.motion, masks, shown), count))


def _plot(curves: dict[str, Floats], fps: float, out: Path) -> None:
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
