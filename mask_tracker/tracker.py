"""Follows things by remembering their surface in space, rather than their outline in a picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leap_core.arrays import Mask, Pose
from leap_core.geometry import Camera
from leap_core.values import ArmState, Frame, Patch, Track
from mask_tracker.heavy.interface import View
from mask_tracker.keyframes import Keyframes
from mask_tracker.thing import SURE, Sighting, Thing

_GRIP_REACH = 0.07  # m: mean distance from the tool centre point to the surface of what it holds
_HANDLE_REACH = 0.025  # m: least distance to a larger thing that it holds by a part
_FIRST_MASK = 100  # px, at least


@dataclass(frozen=True, eq=False)
class _Keyframe:
    frames: Sequence[Frame]
    poses: dict[Thing, Pose]


class Tracker:
    """Tracks one task's things. What the gripper holds moves with the gripper.

    With `keyframes`, a heavy tracker checks a frame now and then, and corrects the light step.
    """

    def __init__(
        self, sightings: Sequence[Sighting], arm: ArmState, keyframes: Keyframes | None = None
    ) -> None:
        self.things = {sighting.name: Thing(sighting, arm.stamp) for sighting in sightings}
        self._left_behind: set[Thing] = set()  # by the present grip
        self._hand = arm.tool[:3, 3]
        self._keyframes = keyframes
        self.restart_keyframes()

    def update(self, scene: Frame, arm: ArmState, wrist: Frame | None = None) -> None:
        """Give `wrist` always or never. Only keyframes use it."""
        if self._keyframes and (masks := self._keyframes.collect(scene.stamp)):
            self._correct(masks)
        self.look(scene, arm)
        self._take_keyframe([scene] if wrist is None else [scene, wrist])

    def look(self, scene: Frame, arm: ArmState) -> None:
        """The light step alone."""
        hand = arm.tool[:3, 3]
        self._follow_grip(arm)
        for thing in self.things.values():
            if thing.in_hand is None:
                thing.relocate(scene, hand - self._hand)
            elif not thing.carry(arm.tool @ thing.in_hand, scene):
                self._left_behind.add(thing)
        self._hand = hand

    def tracks(self, stamp: float, pictures: Sequence[Frame] = ()) -> list[Track]:
        """Where things are; with the scene and wrist frames, also what shows of them in each."""
        return [
            Track(
                thing.name,
                thing.points,
                thing.confidence,
                stamp - thing.seen_at,
                scene=thing.patch(pictures[0]) if pictures else Patch(),
                wrist=thing.patch(pictures[1]) if len(pictures) > 1 else Patch(),
                seen=thing.seen(pictures[0]) if pictures and not thing.virtual else None,
                held=thing.held,
            )
            for thing in self.things.values()
        ]

    def add(self, sightings: Sequence[Sighting], stamp: float) -> None:
        """Track these too. Each takes the place of a thing that has its name."""
        if sightings:
            self.things.update((sighting.name, Thing(sighting, stamp)) for sighting in sightings)
            self.restart_keyframes()

    def replace(self, sighting: Sighting, stamp: float) -> bool:
        """Take a lost thing up where it was grounded again, unless that is a look-alike."""
        if self.things[sighting.name].is_look_alike(Thing(sighting, stamp).points):
            return False
        self.add([sighting], stamp)
        return True

    def views(self, frames: Sequence[Frame]) -> list[View]:
        """The heavy tracker's input. Each thing joins a camera once, when it is well in view.

        That first mask is drawn from the scene camera's knowledge, so nothing is grounded twice.
        """
        views = []
        for camera, frame in enumerate(frames):
            given = {}
            size = frame.camera.width, frame.camera.height
            for number, thing in enumerate(self._solid):
                if (camera, number) in self._joined or thing.confidence < SURE:
                    continue
                pixels, depths = frame.camera.project(thing.points)
                in_view = (depths > 0) & ((pixels >= 0) & (pixels < size)).all(axis=1)
                if (
                    in_view.mean() > 0.5
                    and (patch := thing.patch(frame)).pixels.sum() > _FIRST_MASK
                ):
                    given[number] = patch.full(*size[::-1])
                    self._joined.add((camera, number))
            views.append(View(frame.rgb, given))
        return views

    @property
    def _solid(self) -> list[Thing]:
        return [thing for thing in self.things.values() if not thing.virtual]

    def restart_keyframes(self) -> None:
        self._joined: set[tuple[int, int]] = set()
        self._keyframe = _Keyframe((), {})
        if self._keyframes:
            self._keyframes.restart(len(self._solid))

    def _take_keyframe(self, frames: Sequence[Frame]) -> None:
        stamp, things = frames[0].stamp, self._solid
        in_doubt = any(thing.confidence < SURE for thing in things)
        if things and self._keyframes and self._keyframes.wanted(stamp, in_doubt=in_doubt):
            self._keyframe = _Keyframe(frames, {thing: thing.pose for thing in things})
            self._keyframes.submit(stamp, self.views(frames))

    def _correct(self, masks: Sequence[Mask]) -> None:
        for frame, found in zip(self._keyframe.frames, masks, strict=True):
            for (thing, pose), mask in zip(self._keyframe.poses.items(), found, strict=True):
                thing.correct(frame, mask, pose)

    def _follow_grip(self, arm: ArmState) -> None:
        if not arm.holding:
            self._left_behind.clear()
            for thing in self._solid:
                thing.in_hand = None
        elif not any(thing.held for thing in self._solid):
            distances = {
                thing: np.linalg.norm(thing.points - arm.tool[:3, 3], axis=1)
                for thing in self._solid
                if thing not in self._left_behind
            }
            near = [
                thing
                for thing, away in distances.items()
                if away.mean() < _GRIP_REACH or away.min() < _HANDLE_REACH
            ]
            if near:
                min(near, key=lambda thing: distances[thing].mean()).take(arm.tool)


def warm_up() -> None:
    """Compile the matching now, so that the first frame of a task does not wait for it."""
    camera = Camera(8, 8, 8.0, 8.0, 3.5, 3.5, np.eye(4))
    frame = Frame(0.0, camera, np.zeros((8, 8, 3), np.uint8), np.full((8, 8), 0.1, np.float32))
    everything = np.ones((8, 8), bool)
    thing = Thing(Sighting("", frame.points(everything), frame.rgb[0]), 0.0)
    thing.relocate(frame, np.zeros(3))
    thing.correct(frame, everything, thing.pose)
    thing.patch(frame)
    thing.seen(frame)
