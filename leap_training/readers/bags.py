"""The bags that our runs leave. Each is one episode: the time for which the arm followed a task."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from leap_core.arrays import Rgb
from leap_core.primitives import Primitive
from leap_core.ros import convert, frames, topics
from leap_core.values import ArmState
from leap_tools.bags.contents import JPEGS
from leap_tools.bags.pictures import as_image
from leap_tools.bags.reader import Bag
from leap_training.readers.demonstration import Demonstration, EpisodeError, Motion, check_length

_RATE = 10  # Hz of trajectory time, as the recorder keeps pictures
_LONGEST_GAP = 0.35  # s


class Bags:
    """Episodes are numbered in the order of the bags' paths, which begin with their time."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self.indices = range(len(paths))

    def read(self, index: int) -> Demonstration:
        path = self._paths[index]
        _check_topics(path)
        task = _Task()
        arms = {number: seen.arm for number, seen in enumerate(_observations(path, task))}
        chosen = _on_the_beat({number: arm for number, arm in arms.items() if arm.task_id})
        kept = [arms[number] for number in chosen]
        following = task.states_after(kept)
        motion = Motion.of(
            kept,
            np.array([arm.reference for arm in following]),
            np.array([arm.gripper_closing for arm in following]),
        )
        return Demonstration(
            instruction=task.instruction,
            cell_id=task.cell_id,
            fps=_RATE,
            motion=motion,
            scene=partial(_pictures, path, chosen, topics.SCENE_COLOUR),
            wrist=partial(_pictures, path, chosen, topics.WRIST_COLOUR),
            frames=lambda: ((seen.scene, seen.wrist) for seen in _pick(path, chosen)),
            name="/".join(path.parts[-2:]),
            # After a replan, no one plan tells all that the arm did.
            plan=next(iter(task.plans.values())) if len(task.plans) == 1 else (),
            flaw=task.failure and f"Its run met a failure: {task.failure}",
        )


class _Task:
    def __init__(self) -> None:
        self.instruction = self.cell_id = self.failure = ""
        self.plans: dict[str, tuple[Primitive, ...]] = {}
        self._states: list[Any] = []

    def states_after(self, arms: Sequence[ArmState]) -> list[ArmState]:
        """One tick after each. The next picture's will not do, since pictures get dropped."""
        times = [message.trajectory_time for message in self._states]
        wanted = np.array([arm.trajectory_time for arm in arms]) + 1 / _RATE
        nearest = np.interp(wanted, times, np.arange(len(times))).round().astype(int)
        return [convert.from_arm_state(self._states[number]) for number in nearest]

    def note(self, topic: topics.Topic, message: Any) -> None:
        if topic is topics.ARM_STATE and message.task_id:
            self._states.append(message)
        elif topic is topics.TASK_STATE:
            self.instruction = self.instruction or message.instruction
        elif topic is topics.CELL_INFO:
            self.cell_id = message.cell_id
        elif topic is topics.PLAN:
            self.plans[message.task_id] = tuple(map(convert.from_primitive, message.primitives))
        elif topic is topics.TASK_EVENTS and message.failure.code:
            self.failure = self.failure or message.failure.text


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # damage inside a bag raises anything, even MemoryError
        raise EpisodeError(f"The bag {path} cannot be read: {error!r}") from error


def _check_topics(path: Path) -> None:
    with _opening(path):
        bag = Bag(path)
    if damage := [flaw for flaw in bag.flaws if "metadata.yaml" not in flaw]:
        raise EpisodeError(f"The bag {path} cannot be read whole: {damage[0]}")
    if topics.ARM_STATE not in bag.sources:
        listed = ", ".join(f"{k} ({n} {bag.channels[k].type})" for k, n in bag.counts.items())
        raise EpisodeError(
            f"It is no leap_ros bag: it has {listed or 'no topic'}, and no "
            f"/{topics.ARM_STATE.name} with the tool's pose and the gripper. "
            "Convert other bags to LeRobot."
        )


def _observations(path: Path, task: _Task) -> Iterator[frames.Observation]:
    synchroniser = frames.Synchroniser()
    with _opening(path):
        for topic, message in Bag(path).messages():
            task.note(topic, message)
            if topic is JPEGS[topics.WRIST_COLOUR]:  # few of the wrist's pictures are lossless
                seen = synchroniser.add(topics.WRIST_COLOUR, as_image(message))
            else:
                seen = synchroniser.add(topic, message) if topic in frames.TOPICS else None
            if seen:
                yield seen


def _on_the_beat(arms: dict[int, ArmState]) -> list[int]:
    """The observation nearest to each tick of trajectory time. Holds and slow running vanish."""
    if not arms:
        raise EpisodeError("The arm never follows a task in it.")
    times = np.array([arm.trajectory_time for arm in arms.values()])
    if (gap := np.diff(times).max(initial=0)) > _LONGEST_GAP:
        raise EpisodeError(f"Its pictures have a gap of {gap:.1f} s while the arm moves.")
    ticks = (times - times[0]) * _RATE
    best: dict[int, int] = {}
    numbers = list(arms)
    for place in np.argsort(np.abs(ticks - np.rint(ticks)), kind="stable"):
        best.setdefault(round(ticks[place]), numbers[place])
    check_length(len(best))
    return sorted(best.values())


def _pick(path: Path, numbers: Sequence[int]) -> Iterator[frames.Observation]:
    wanted = Counter(numbers)
    for number, seen in enumerate(_observations(path, _Task())):
        yield from [seen] * wanted.pop(number, 0)
        if not wanted:
            return


def _pictures(
    path: Path, chosen: Sequence[int], topic: topics.Topic, wanted: Sequence[int]
) -> Iterator[Rgb]:
    for seen in _pick(path, [chosen[frame] for frame in wanted]):
        yield convert.from_colour(seen.messages[topic])
