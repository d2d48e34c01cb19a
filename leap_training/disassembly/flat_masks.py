"""Masks in video without depth: grounded in the first picture, then followed as by `leap track`."""

from collections.abc import Iterator, Mapping, Sequence

import cv2
import numpy as np

from leap_core.arrays import Mask, Rgb
from leap_core.geometry import Camera
from leap_core.values import Frame, Patch, Track
from mask_tracker.grounder import COLOUR_SHARE, Grounder
from mask_tracker.heavy.interface import HeavyTracker
from mask_tracker.names import Name, not_found, share_of_colour
from mask_tracker.segmenter import Box
from mask_tracker.video_tracker import VideoTracker

_TOWARDS = {"left": (0, -1), "right": (0, 1), "back": (-1, 0), "front": (1, 0)}  # row, column


def first_masks(
    grounder: Grounder, names: Sequence[str], chosen: Mapping[str, Box], rgb: Rgb
) -> Mask:
    height, width = rgb.shape[:2]
    uncalibrated = Camera(width, height, width, width, width / 2, height / 2, np.eye(4))
    matches = grounder.match(names, Frame(0.0, uncalibrated, rgb), chosen)
    return np.array([_choose(text, *matches[text], rgb) for text in names])


def follow(
    heavy: HeavyTracker, names: Sequence[str], first: Mask, pictures: Iterator[Rgb], fps: float
) -> Iterator[list[Track]]:
    tracker, seen_at = None, dict.fromkeys(names, 0)
    for frame, rgb in enumerate(pictures):
        masks = tracker.step(rgb) if tracker else first
        tracker = tracker or VideoTracker(heavy, rgb, first)
        tracks = []
        for name, mask in zip(names, masks, strict=True):
            left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
            patch = Patch(left, top, mask[top : top + height, left : left + width])
            seen_at[name] = frame if width else seen_at[name]
            age = (frame - seen_at[name]) / fps
            tracks.append(Track(name, np.empty((0, 3)), float(width > 0), age, patch))
        yield tracks


def _choose(text: str, name: Name, masks: list[Mask], rgb: Rgb) -> Mask:
    """As the grounder chooses, but by places in the picture."""
    if name.beside:
        raise not_found(text, "without depth, such a place needs a box in a correction")
    found = [
        mask
        for mask in masks
        if mask.any()
        and (not name.colour or share_of_colour(rgb[mask], name.colour) > COLOUR_SHARE)
    ]
    if found and name.which:
        found = [max(found, key=lambda mask: np.argwhere(mask).mean(axis=0) @ _TOWARDS[name.which])]
    if len(found) != 1:
        raise not_found(text, f"the first picture shows {len(found) or 'none'}")
    mask = found[0].copy()
    if name.half:
        along = np.argwhere(mask) @ _TOWARDS[name.half]
        mask[found[0]] = along >= (along.min() + along.max()) / 2
    return mask
