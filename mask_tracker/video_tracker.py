"""Tracks through plain video, where no robot helps: look-ups between adaptive keyframes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Floats, Mask, Rgb
from mask_tracker.heavy.interface import HeavyTracker, View

TOLERANCE = 0.42  # share of a mask that may change its look before the next keyframe
_LONGEST_GAP = 12  # frames between keyframes
_GAP_WHILE_HIDDEN = 3  # only the heavy tracker finds what comes back
_CHANGED = 30  # grey levels
_WORKING_SIDE = 640  # px, at most
_REACH = 24  # px that an object may move in a frame
_BORDER = 10  # px around an object that show its background
_LEVELS = 16  # of each colour channel


class VideoTracker:
    """`masks` are objects×H×W on the first picture. At `tolerance` 0, all are keyframes."""

    def __init__(
        self, heavy: HeavyTracker, rgb: Rgb, masks: Mask, tolerance: float = TOLERANCE
    ) -> None:
        self._heavy, self._tolerance = heavy, tolerance
        self._full = rgb.shape[1], rgb.shape[0]
        scale = min(1.0, _WORKING_SIDE / max(self._full))
        self._size = tuple(max(1, round(scale * side)) for side in self._full)
        self.keyframes = 0
        heavy.start(1, len(masks))
        self._keyframe(View(rgb, dict(enumerate(masks))))

    def step(self, rgb: Rgb) -> Mask:
        self._gap += 1
        longest = _LONGEST_GAP if all(self._looks) else _GAP_WHILE_HIDDEN
        if not self._tolerance or self._gap >= longest:
            return self._keyframe(View(rgb))
        picture = self._working(rgb)
        masks = np.zeros((len(self._looks), *rgb.shape[:2]), dtype=bool)
        for mask, look in zip(masks, self._looks, strict=True):
            if look is not None:
                if look.find(picture) > self._tolerance:
                    return self._keyframe(View(rgb))
                mask[:] = cv2.resize(look.belief(picture), self._full) > 0.5
        return masks

    def _keyframe(self, view: View) -> Mask:
        (masks,) = self._heavy.step([view])
        picture = self._working(view.rgb)
        small = [self._working(255 * mask.view(np.uint8)) > 127 for mask in masks]
        self._looks = [_Look(picture, mask) if mask.any() else None for mask in small]
        self._gap = 0
        self.keyframes += 1
        return masks

    def _working(self, picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return np.asarray(cv2.resize(picture, self._size, interpolation=cv2.INTER_AREA), np.uint8)


class _Look:
    """An object as it was on the last keyframe, and where that is now."""

    def __init__(self, rgb: Rgb, mask: Mask) -> None:
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        self._corner = np.array([left, top]) - _BORDER
        self._size = np.array([width, height]) + 2 * _BORDER
        self._rgb = _crop(rgb, self._corner, self._size)
        self._share = np.pad(mask[top : top + height, left : left + width], _BORDER).astype("f4")
        self._around = (cv2.blur(self._share, (21, 21)) > 1e-3) & (
            cv2.blur(self._share, (5, 5)) < 1e-3
        )

    def find(self, rgb: Rgb) -> float:
        """Move to the best match nearby, and return the share of it that looks different."""
        nearby = _crop(rgb, self._corner - _REACH, self._size + 2 * _REACH)
        errors = cv2.matchTemplate(nearby, self._rgb, cv2.TM_SQDIFF, mask=self._share)
        self._corner += np.array(cv2.minMaxLoc(errors)[2]) - _REACH
        difference = cv2.absdiff(_crop(rgb, self._corner, self._size), self._rgb)
        return float((difference[self._share > 0].mean(axis=1) > _CHANGED).mean())

    def belief(self, rgb: Rgb) -> NDArray[np.float32]:
        """For each pixel, the probability of the object: its moved outline, refined by colour."""
        then, now = _colours(self._rgb), _colours(_crop(rgb, self._corner, self._size))
        inside = _frequencies(then[self._share > 0])
        outside = _frequencies(np.append(then[self._around], now[self._around]))
        by_colour = cv2.GaussianBlur((inside / (inside + outside))[now], (0, 0), 1)
        by_place = cv2.GaussianBlur(self._share, (0, 0), 2)
        for_it, against = by_colour * by_place, (1 - by_colour) * (1 - by_place)
        placing = np.column_stack([np.eye(2), self._corner])
        belief = cv2.warpAffine(for_it / (for_it + against), placing, rgb.shape[1::-1])
        return np.asarray(belief, np.float32)


def _crop(rgb: Rgb, corner: NDArray[np.int64], size: NDArray[np.int64]) -> Rgb:
    """Beyond the picture, its edge repeats."""
    middle = corner + (size - 1) / 2
    return np.asarray(cv2.getRectSubPix(rgb, size.tolist(), middle.tolist()), np.uint8)


def _colours(rgb: Rgb) -> NDArray[np.int64]:
    return np.asarray((rgb // (256 // _LEVELS)) @ (_LEVELS**2, _LEVELS, 1))


def _frequencies(colours: NDArray[np.int64]) -> Floats:
    return np.bincount(colours, minlength=_LEVELS**3) / max(1, len(colours)) + 1e-4
