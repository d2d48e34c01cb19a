"""One tracked thing: its remembered surface and colours, and where they are now."""

from copy import copy
from dataclasses import dataclass

import cv2
import numpy as np

from leap_core import regions
from leap_core.arrays import Floats, Mask, Points, Pose, Rgb
from leap_core.geometry import invert, make_pose, transform
from leap_core.values import Frame, Patch
from mask_tracker import matching
from mask_tracker.outline import SLACK, Prism, draw

POINTS = 256  # kept of each thing
SEED = 0  # that chooses them
SURE = 0.7  # confidence
_CELL = 0.004  # m
_HAS_MOVED = 0.08  # share of contradicted points at which a thing is looked for nearby
_SEEN = 0.08  # share of confirmed points
_GLIMPSED = 0.01
_RECOGNISED = 0.3
_NUDGE = 0.025  # m; a longer move needs a fit that is more confirmed than contradicted
_SEARCH_STEPS = (0.016, 0.008, 0.004, 0.002)  # m
_DIRECTIONS = np.vstack([np.eye(3), -np.eye(3)])
_FALL = np.array([0, 0, -0.025])  # m
_SINKING = 0.003  # m
_STANDING = 0.015  # m from the table to the lowest point that shows of a thing on it
_ENOUGH_PIXELS = 30
_GROWTH = 0.08  # m beyond what is known, in one keyframe
_JUST_TAKEN = 0.04  # m
_ANOTHER = 0.35  # share of contradicted points at which the gripper holds something else
_NOT_THERE = 0.15  # share of contradicted points at which the gripper's word is doubted


@dataclass(frozen=True, eq=False)
class Sighting:
    """A thing as first seen. A virtual region has no pixels."""

    name: str
    points: Points
    pixels: Rgb | None


@dataclass(frozen=True, eq=False)
class _Moment:
    frame: Frame
    pose: Pose


class Thing:
    def __init__(self, sighting: Sighting, stamp: float) -> None:
        self.name, self.sighting = sighting.name, sighting
        self.virtual = sighting.pixels is None
        self.pose: Pose = np.eye(4)  # from where it was first seen; replaced, never changed
        self.in_hand: Pose | None = None
        self._resting = self.pose  # where the gripper last took it
        self._motion = np.zeros(3)  # in the last frame
        self.confidence = 1.0
        self.seen_at = stamp
        self._prism = Prism.around(sighting.points)
        pixels = np.zeros((0, 3), np.uint8) if sighting.pixels is None else sighting.pixels
        # Without depth, only the main colours: a drawer's black handle would take in the fingers.
        self._first_colours = {
            True: matching.palette_of(pixels),
            False: matching.main_colours(pixels),
        }
        self._colours = dict(self._first_colours)  # by whether the camera has depth
        self._first: _Moment | None = None
        self._last_sure: _Moment | None = None
        # One point a cell, so that a face does not count for more by being turned to the camera.
        cells = ((sighting.points - (sighting.points.min(axis=0) - 2 * _CELL)) / _CELL).astype(int)
        numbers = np.ravel_multi_index(cells.T, cells.max(axis=0) + 1)
        spread = np.random.default_rng(SEED).permutation(np.unique(numbers, return_index=True)[1])
        self._points = sighting.points[np.resize(spread, POINTS)]

    @property
    def points(self) -> Points:
        return transform(self.pose, self._points)

    @property
    def surface(self) -> Points:
        """Every point that was first seen of it."""
        return transform(self.pose, self.sighting.points)

    @property
    def swept(self) -> Points:
        """The room that it has passed through since it was grounded."""
        return np.linspace(self._points, self.points, 4).reshape(-1, 3)

    @property
    def resting_points(self) -> Points:
        return transform(self._resting, self._points)

    @property
    def held(self) -> bool:
        return self.in_hand is not None

    def snapshot(self) -> "Thing":
        """As it is now, for another thread to read."""
        return copy(self)

    def seen(self, frame: Frame) -> Mask:
        return matching.confirmed(self.points, frame, self._colours[True])

    def has_colours(self, pixels: Rgb) -> Mask:
        return matching.among(pixels, self._colours[True])

    def patch(self, frame: Frame) -> Patch:
        colours = None if self.virtual else self._colours[frame.depth is not None]
        return draw(self._prism.moved(self.pose), colours, frame)

    def take(self, tool: Pose) -> None:
        self.in_hand, self._resting = invert(tool) @ self.pose, self.pose

    def carry(self, pose: Pose, frame: Frame) -> bool:
        """Place it by the gripper's word, unless the frame shows that it is not in there."""
        points = transform(pose, self._points)
        shown, denied = self._evidence(points, frame)
        is_there = denied < _NOT_THERE
        if not is_there:
            confirmed, contradicted = self._evidence(self.resting_points, frame)
            stayed = confirmed > _RECOGNISED and contradicted < _HAS_MOVED
            # Only at first: in fast motion the picture and the arm's state may be a little apart.
            just_taken = np.linalg.norm(points[0] - self.resting_points[0]) < _JUST_TAKEN
            if stayed or (just_taken and shown < _SEEN and denied > _ANOTHER):
                self.pose, self.in_hand = self._resting, None
                return False
        self.pose, self.confidence, self.seen_at = pose, 1.0, frame.stamp
        if is_there:  # the gripper reports a drop late, when the thing may already lie on the table
            self._last_sure = _Moment(frame, pose)
        return True

    def relocate(self, frame: Frame, hand_motion: Floats) -> None:
        """Leave it where it is unless the frame contradicts that; then climb to the best fit."""
        if self.virtual or frame.depth is None:
            self.seen_at = frame.stamp
            return
        confirmed, contradicted = self._evidence(self.points, frame)
        before = self.pose
        if contradicted > _HAS_MOVED:
            self.pose = self._search(frame, hand_motion)
            confirmed, contradicted = self._evidence(self.points, frame)
        self._motion = (self.pose - before)[:3, 3]
        self.confidence = _confidence(confirmed, contradicted)
        if confirmed > _SEEN:
            self.seen_at = frame.stamp
            if self.confidence > SURE:
                self._last_sure = _Moment(frame, self.pose)
                self._first = self._first or self._last_sure

    def is_look_alike(self, points: Points, confirmed: float = 1.0) -> bool:
        """Whether `points` are of something else, which stood there while this thing was seen."""
        return any(self._stood_there(points, confirmed, m) for m in (self._first, self._last_sure))

    def correct(self, frame: Frame, mask: Mask, pose: Pose) -> None:
        """Learn from the heavy tracker's `mask` of an earlier `frame`, when it was at `pose`."""
        # A mask's rim is where it is wrong, and where depth is of the background.
        mask = cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
        prism = self._prism.moved(pose)
        if frame.depth is None:
            agreed = mask & draw(prism, None, frame).full(*mask.shape)
            if agreed.sum() > 0.8 * mask.sum():
                self._learn_colours(frame.rgb[agreed], has_depth=False)
            return
        mask &= frame.depth > 0
        points, pixels = frame.points(mask), frame.rgb[mask]
        if len(points) < _ENOUGH_PIXELS:
            return
        beyond = prism.distances(points)
        if np.mean(beyond < SLACK) > 0.3:
            self._learn_colours(pixels[beyond < 0], has_depth=True)
            if self.in_hand is None:
                alike = matching.among(pixels, self._colours[False])
                self._grow(transform(invert(pose), points[alike & (beyond < _GROWTH)]))
        elif self.confidence < SURE:
            self.jump(frame, points, pose)

    def jump(self, frame: Frame, points: Points, pose: Pose) -> bool:
        """Move to these points, if they have this shape and were not there before."""
        shift = regions.centre(points) - regions.centre(transform(pose, self._points))
        pose = self._climb(make_pose(shift, np.eye(3)) @ pose, frame, np.zeros(3))
        moved = transform(pose, self._points)
        confirmed, contradicted = self._evidence(moved, frame)
        fits = confirmed > _RECOGNISED and _confidence(confirmed, contradicted) > SURE
        if fits and not self.is_look_alike(moved, confirmed):
            self.pose = pose
            return True
        return False

    def _learn_colours(self, pixels: Rgb, *, has_depth: bool) -> None:
        """Only once the known colours fail, and added to the first ones: errors do not pile up."""
        known = matching.among(pixels, self._colours[has_depth])
        if len(pixels) >= _ENOUGH_PIXELS and known.mean() < 0.7:
            new = matching.main_colours(pixels)
            self._colours[has_depth] = self._first_colours[has_depth] | new

    def _grow(self, points: Points) -> None:
        """Take in surface that was hidden at first. What was seen and left out stays out."""
        if self._first is None:
            return
        points = points[self._prism.distances(points) > SLACK / 2]
        points = points[points[:, 2] > self._prism.corners[:, 2].min()]
        hidden = points[matching.hidden(transform(self._first.pose, points), self._first.frame)]
        if len(hidden) >= _ENOUGH_PIXELS:
            self._prism = self._prism.including(hidden)

    def _search(self, frame: Frame, hand_motion: Floats) -> Pose:
        """It was pushed or it fell; or else it stays where it was, and its confidence drops."""
        going_on = [self._motion] if self._motion.any() else []
        for guess in (*going_on, hand_motion, _FALL):
            pose = self._climb(self.pose, frame, guess)
            points = transform(pose, self._points)
            confirmed, contradicted = self._evidence(points, frame)
            near = np.linalg.norm(pose[:3, 3] - self.pose[:3, 3]) < _NUDGE
            # Nothing contradicts a place under the table either, so some of it must show.
            shows = confirmed > _GLIMPSED and (near or confirmed > contradicted)
            if shows and not self._stood_there(points, confirmed, self._last_sure):
                return pose
        return self.pose

    def _climb(self, pose: Pose, frame: Frame, guess: Floats) -> Pose:
        points = transform(pose, self._points)
        evidence = matching.comparer(points, frame, self._colours[True])
        # Sinking into the table would hide the very points that contradict this place.
        floor, first = matching.floor_near(points[0], frame), self._points[:, 2].min()
        lowest = first - _SINKING if first < floor + _STANDING else floor
        deepest = min(0.0, lowest - points[:, 2].min())

        def fit(shift: Floats) -> float:
            if shift[2] < deepest:
                return -np.inf
            confirmed, contradicted = evidence(shift)
            return confirmed - contradicted - 2 * float(np.sqrt(shift @ shift))

        shift = max(np.zeros(3), guess, key=fit)
        for step in np.repeat(_SEARCH_STEPS, 2):
            shift = max(shift, *(shift + step * _DIRECTIONS), key=fit)
        return make_pose(shift, np.eye(3)) @ pose

    def _stood_there(self, points: Points, confirmed: float, then: _Moment | None) -> bool:
        if then is None:
            return False
        elsewhere = points[self._prism.moved(then.pose).distances(points) > 0]
        if not len(elsewhere):
            return False
        already = self._evidence(elsewhere, then.frame)[0] * len(elsewhere) / len(points)
        return already > 0.5 * confirmed

    def _evidence(self, points: Points, frame: Frame) -> tuple[float, float]:
        return matching.comparer(points, frame, self._colours[True])(np.zeros(3))


def _confidence(confirmed: float, contradicted: float) -> float:
    return (confirmed + 0.05) / (confirmed + contradicted + 0.05)
