"""Reads the two masks back out of a masked picture, and describes their outlines in numbers."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from leap_core.arrays import Mask, Rgb

LEVELS = 32  # of each channel
_ANGLES = np.arange(12) * np.pi / 6
FEATURES = 8 + len(_ANGLES)
MIDDLE, REACH = slice(1, 3), slice(8, None)
_FEWEST_PIXELS = 4
_SPECK = 0.2  # of the largest piece of a mask
Labels = NDArray[np.uint8]  # 0 for untinted, 1 for the object and 2 for the target


def learn_tints(examples: Iterable[tuple[Rgb, Labels]]) -> Labels:
    """The likeliest label of each colour. A threshold would take a wooden table for a red mask."""
    counts = np.zeros(3 * LEVELS**3)
    for rgb, labels in examples:
        cells = labels.astype(np.int32) * LEVELS**3 + _colours(rgb)
        counts += np.bincount(cells.ravel(), minlength=len(counts))
    votes = gaussian_filter(counts.reshape(3, LEVELS, LEVELS, LEVELS), (0, 0.5, 0.5, 0.5))
    # A colour that no example has is a tint if it could be one, and is clearly green or red.
    red, green, blue = np.indices((LEVELS,) * 3)
    for label, own, rest in ((1, green, np.maximum(red, blue)), (2, red, np.maximum(green, blue))):
        votes[label] += (own >= LEVELS // 2) & (rest < LEVELS // 2) & (own - rest > LEVELS // 8)
    return np.asarray(votes.argmax(axis=0), np.uint8).ravel()


def read_masks(rgb: Rgb, tints: Labels) -> list[Mask]:
    """The object's and the target's."""
    labels = tints.take(_colours(rgb))
    return [_without_specks(labels == label) for label in (1, 2)]


def describe_mask(mask: Mask) -> NDArray[np.float32]:
    """1, the middle, the size, two- and fourfold symmetry, and the reach in twelve directions.

    Lengths are in halves of the picture. An empty mask is all zeros.
    """
    pixels = cv2.findNonZero(mask.view(np.uint8))
    if pixels is None or len(pixels) < _FEWEST_PIXELS:
        return np.zeros(FEATURES, np.float32)
    half = len(mask) / 2
    rims = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    points, rim = (
        (p.astype(float) / half).view(complex).ravel() for p in (pixels, np.vstack(rims))
    )
    middle = points.mean()
    squares = np.square(points - middle)
    twofold, fourfold = (z.sum() / np.abs(z).sum() for z in (squares, np.square(squares)))
    reach = ((rim - middle)[:, None] * np.exp(-1j * _ANGLES)).real.max(axis=0)
    pairs = np.array([middle - (1 + 1j), twofold, fourfold]).view(float)
    return np.array([1, *pairs[:2], len(points) ** 0.5 / half, *pairs[2:], *reach], np.float32)


def _colours(rgb: Rgb) -> NDArray[np.int32]:
    red, green, blue = (channel.astype(np.int32) for channel in cv2.split(rgb // (256 // LEVELS)))
    return np.asarray((red * LEVELS + green) * LEVELS + blue)


def _without_specks(mask: Mask) -> Mask:
    # Shading and blended edges pass through the tints' colours in thin lines.
    solid = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    count, labels = cv2.connectedComponents(solid)
    if count <= 2:  # the background is one
        return np.asarray(solid > 0)
    pieces = np.asarray(labels, np.int32)
    areas = np.bincount(pieces[solid > 0])
    return np.asarray((areas > _SPECK * areas.max()).take(pieces))
