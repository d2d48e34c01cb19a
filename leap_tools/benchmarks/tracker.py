"""`leap bench tracker`: keyframes with a light step, beside the heavy tracker on every frame."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil
import torch

from leap_core.arrays import Mask
from leap_core.commands import console
from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.spelling import require_known
from leap_core.values import ArmState, Frame
from leap_tools.track import DEFAULT_SIZE
from leap_tools.track_files import MaskFile, picture_files, read_frames
from leap_training.expert import PERIOD, Expert, perform
from mask_tracker.grounder import Grounder, GrounderSettings
from mask_tracker.heavy.interface import HeavyTracker
from mask_tracker.keyframes import Keyframes, TrackerSettings, load_tracker
from mask_tracker.thing import Sighting
from mask_tracker.tracker import Tracker, warm_up
from mask_tracker.video_tracker import TOLERANCE, VideoTracker
from robot_cell.limits import Limits
from robot_cell.sim import truth
from robot_cell.sim.cell import SimulatedCell
from robot_cell.sim.tasks import find_task
from robot_cell.sim.world import World

EPISODES = ("T1", "T2", "T3")  # each is a grasp and a placing, tracked by its goal's two names
SETTINGS = TrackerSettings(keyframe_device="cpu", lockstep_latency=1.0)
_SEEDS = 10
_LONG_RUN = 20_000  # frames
_LONG_RUN_PERIOD = 0.01  # s a frame, which gives 50 keyframes
_VIDEO = "davis_bmx_trees"
_PARTS = ("episodes", "video", "memory")


@dataclass(frozen=True, eq=False)
class Moment:
    arm: ArmState
    scene: Frame
    wrist: Frame
    truth: Mask  # cameras×things×H×W


@dataclass(frozen=True, eq=False)
class Episode:
    name: str
    sightings: list[Sighting]
    moments: list[Moment]


def measure(data: Path | None = None, part: str | None = None) -> dict[str, Any]:
    if part is not None:
        require_known(part, _PARTS, "part")
    folder = data or os.environ.get("LEAP_TEST_DATA")
    clip = read_clip(Path(folder) / _VIDEO) if folder else None
    if part == "video" and clip is None:
        raise InputError(f"--data or LEAP_TEST_DATA must name the folder that holds {_VIDEO}")
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    warm_up()
    result: dict[str, Any] = {"tracker": SETTINGS.keyframe_tracker, "oracle": False}
    if part != "video":
        heavy, grounder = load_tracker(SETTINGS), Grounder(GrounderSettings())
    if part in (None, "episodes"):
        result |= compare_on_episodes(heavy, (record(task, grounder) for task in EPISODES))
    if part in (None, "memory"):
        console.print(f"Tracking {_LONG_RUN} frames")
        result["memory"] = long_run(heavy, record(EPISODES[0], grounder), _LONG_RUN)
    if part in (None, "video") and clip:
        console.print(f"Tracking {_VIDEO}")
        larger = load_tracker(SETTINGS.model_copy(update={"keyframe_size": DEFAULT_SIZE}))
        result["video"] = compare_on_video(larger, *clip)
    return result


def record(task: str, grounder: Grounder) -> Episode:
    """The scripted expert's run. The first masks are the grounder's; the truth only scores."""
    names = find_task(task).goals[0]
    for seed in range(_SEEDS):
        world = World(find_task(task), seed)
        with suppress(TaskError):  # a refusal is the grounding benchmark's to count
            episode = Episode(f"{task} seed {seed}", grounder.find(names, world.capture()[0]), [])
            break
    else:
        raise TaskError(FailureCode.OBJECT_NOT_FOUND, f"no scene of {task} could be grounded")
    console.print(f"Simulating {episode.name}")
    cell = SimulatedCell(world, Limits())
    for tick, action in enumerate(Expert(cell).actions()):
        now = tick * PERIOD
        arm, pictures = cell.state(now), world.capture(now)
        masks = [[truth.mask_of(world, name, p.camera) for name in names] for p in pictures]
        episode.moments.append(Moment(arm, *pictures, np.array(masks)))
        perform(cell, action, now)
    return episode


def compare_on_episodes(heavy: HeavyTracker, episodes: Iterator[Episode]) -> dict[str, Any]:
    keyframes = Keyframes(heavy, SETTINGS)
    scores: dict[str, list[Any]] = {"ours": [], "light_only": [], "baseline": []}
    seconds = dict.fromkeys(scores, 0.0)
    taken, names = 0, []
    for episode in episodes:
        names.append(episode.name)
        runs = {
            "ours": _tracked(episode, keyframes),
            "light_only": _tracked(episode, None),
            "baseline": _heavy_on_every_frame(episode, heavy),
        }
        for name, run in runs.items():
            started = time.process_time()  # of all threads, so keyframes count
            found = list(run)
            seconds[name] += time.process_time() - started
            scores[name] += [iou(m, it.truth) for m, it in zip(found, episode.moments, strict=True)]
        taken += keyframes.count
    frames = len(scores["ours"])
    means = {name: float(np.nanmean(values)) for name, values in scores.items()}
    scene, wrist = np.nanmean(scores["ours"], axis=(0, 2))
    return _summary(means, seconds, frames, taken) | {
        "scene_iou": round(float(scene), 3),
        "wrist_iou": round(float(wrist), 3),
        "rate_hz": round(frames / seconds["ours"], 1),
        "size": SETTINGS.keyframe_size,
        "episodes": names,
    }


def _tracked(episode: Episode, keyframes: Keyframes | None) -> Iterator[Mask]:
    tracker = Tracker(episode.sightings, episode.moments[0].arm, keyframes)
    for moment in episode.moments:
        tracker.update(moment.scene, moment.arm, moment.wrist)
        yield _masks(tracker, moment)
    if keyframes:
        keyframes.finish()


def _heavy_on_every_frame(episode: Episode, heavy: HeavyTracker) -> Iterator[Mask]:
    """It has the same first masks, and is lent ours for a thing that has not yet joined a view."""
    light = Tracker(episode.sightings, episode.moments[0].arm)
    joined = np.zeros(episode.moments[0].truth.shape[:2], dtype=bool)
    heavy.start(len(joined), len(episode.sightings))
    for moment in episode.moments:
        light.update(moment.scene, moment.arm)
        views = light.views([moment.scene, moment.wrist])
        for camera, view in enumerate(views):
            joined[camera, list(view.given)] = True
        masks = np.array(heavy.step(views))
        if not joined.all():
            masks[~joined] = _masks(light, moment)[~joined]
        yield masks


def _masks(tracker: Tracker, moment: Moment) -> Mask:
    tracks = tracker.tracks(moment.scene.stamp, (moment.scene, moment.wrist))
    views = [track.scene for track in tracks], [track.wrist for track in tracks]
    return np.array([[patch.full(*moment.truth.shape[2:]) for patch in view] for view in views])


def long_run(heavy: HeavyTracker, episode: Episode, frames: int) -> dict[str, Any]:
    """Plays the episode forwards and backwards, and reads resident memory at each tenth."""
    keyframes = Keyframes(heavy, SETTINGS)
    tracker = Tracker(episode.sightings, episode.moments[0].arm, keyframes)
    resident = []
    for index, moment in enumerate(islice(cycle(episode.moments + episode.moments[::-1]), frames)):
        # Fresh pictures, as from a camera: keeping shared ones would cost nothing.
        scene, wrist = (
            replace(frame, stamp=index * _LONG_RUN_PERIOD, rgb=frame.rgb.copy())
            for frame in (moment.scene, moment.wrist)
        )
        tracker.update(scene, moment.arm, wrist)
        tracks = tracker.tracks(scene.stamp, (scene, wrist))
        if (index + 1) % (frames // 10) == 0:
            keyframes.finish()
            resident.append(round(psutil.Process().memory_info().rss / 2**20, 1))
    return {
        "frames": frames,
        "keyframes": keyframes.count,
        "resident_mb": resident,
        "growth_mb": round(resident[-1] - resident[0], 1),
        "final_confidence": round(min(track.confidence for track in tracks), 2),
    }


def read_clip(folder: Path) -> tuple[list[Any], Mask]:
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}")
    pictures = [rgb for _, rgb in read_frames(folder / "bmx-trees")]
    return pictures, np.array([MaskFile(p).masks for p in picture_files(folder / "bmx-trees_mask")])


def compare_on_video(heavy: HeavyTracker, pictures: Sequence[Any], labels: Mask) -> dict[str, Any]:
    means, seconds = {}, {}
    for name, tolerance in (("baseline", 0.0), ("ours", TOLERANCE)):
        started = time.process_time()
        tracker = VideoTracker(heavy, pictures[0], labels[0], tolerance)
        found = np.array([tracker.step(rgb) for rgb in pictures[1:]])
        seconds[name] = time.process_time() - started
        means[name] = float(np.nanmean(iou(found, labels[1:])))
    return _summary(means, seconds, len(pictures), tracker.keyframes) | {"size": DEFAULT_SIZE}


def iou(found: Mask, real: Mask) -> Any:
    """Over the last two axes. Where both are empty it is NaN, so that absence earns nothing."""
    union = (found | real).sum(axis=(-2, -1))
    return (found & real).sum(axis=(-2, -1)) / np.where(union, union, np.nan)


def _summary(
    means: dict[str, float], seconds: dict[str, float], frames: int, keyframes: int
) -> dict[str, Any]:
    result = {
        "speedup": round(seconds["baseline"] / seconds["ours"], 2),
        "iou_loss": round(means["baseline"] - means["ours"], 3),
    }
    for name, mean in means.items():
        prefix = "" if name == "ours" else f"{name}_"
        result[f"{prefix}iou"] = round(mean, 3)
        result[f"{prefix}cpu_ms"] = round(1e3 * seconds[name] / frames, 1)
    return result | {"frames": frames, "keyframes": keyframes}
