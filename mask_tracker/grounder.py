"""Name to mask: finds each named thing in the scene camera's picture, or says why not."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy import ndimage

from leap_core import regions
from leap_core.arrays import Floats, Mask, Points
from leap_core.files import Strict
from leap_core.values import Frame
from mask_tracker.gallery import SHIPPED_GALLERY, Gallery, PatchEncoder
from mask_tracker.names import Name, not_found, read_name, share_of_colour
from mask_tracker.segmenter import Segmenter
from mask_tracker.tracker import Sighting

Evidence = NDArray[np.float32]
_SURE = 0.75  # the best patch of a real find is at least this probable
_RIVAL_SIZE = 0.25  # a find this small beside the largest is a stray patch or a sliver
_COLOUR_SHARE = 0.25
_MIN_POINTS = 30
_GAP = 0.012  # m of empty space that separates a thing from what its mask leaked onto
_FLATNESS = 0.0035  # m above its support at which a thing begins
_BESIDE = 0.08  # m from a thing's edge to the middle of a spot beside it


class GrounderSettings(Strict):
    gallery: str = Field(
        default="", description="Gallery of known things; empty for the shipped one"
    )
    segmenter: str = Field(
        default="facebook/sam2.1-hiera-tiny", description="SAM 2.1 model or folder"
    )
    segmenter_size: int = Field(
        default=256,
        ge=256,
        le=1024,
        multiple_of=256,
        description="Side of the crop that SAM sees, px",
    )


@dataclass(frozen=True, eq=False)
class _Candidate:
    label: str
    evidence: Evidence


class Grounder:
    def __init__(self, settings: GrounderSettings) -> None:
        self._gallery = Gallery.load(Path(settings.gallery or SHIPPED_GALLERY))
        self._encode = PatchEncoder(self._gallery.encoder)
        self._segment = Segmenter(settings.segmenter, settings.segmenter_size)

    def find(self, names: Sequence[str], frame: Frame) -> list[Sighting]:
        """One sighting for each name. Raises `TaskError` if one is absent or ambiguous."""
        readings = [read_name(name, self._gallery.labels) for name in names]
        evidence = self._gallery.evidence(self._encode(frame.rgb))
        pairs = zip(names, readings, strict=True)
        return [self._find(text, name, evidence, frame) for text, name in pairs]

    def _find(self, text: str, name: Name, evidence: dict[str, Evidence], frame: Frame) -> Sighting:
        candidates = _candidates(name, evidence, frame)
        masks = [_solid(self._segment(frame.rgb, item.evidence), frame) for item in candidates]
        found = [
            (item.label, mask)
            for item, mask in zip(candidates, masks, strict=True)
            if len(frame.points(mask)) >= _MIN_POINTS
            and (not name.colour or share_of_colour(frame.rgb[mask], name.colour) > _COLOUR_SHARE)
        ]
        if not found:
            raise not_found(text, "the scene camera does not see one")
        if name.which:
            side = _direction(name.which, frame)
            found = [max(found, key=lambda item: frame.points(item[1]).mean(axis=0) @ side)]
        if len(found) > 1:
            labels = " and ".join(f"a {label}" for label, _ in found)
            raise not_found(text, f"I see {labels}, so say which, by its colour or its side")
        mask = found[0][1]
        if name.half:
            mask = _half(mask, _direction(name.half, frame), frame)
        if name.beside:
            spot = _spot_beside(frame.points(mask), _direction(name.beside, frame))
            return _free_spot(text, spot, frame)
        return Sighting(text, frame.points(mask), frame.rgb[mask])


def _candidates(name: Name, evidence: dict[str, Evidence], frame: Frame) -> list[_Candidate]:
    blobs = []
    for label in name.labels:
        components, count = ndimage.label(evidence[label] > 0.5, np.ones((3, 3)))
        for index in range(1, count + 1):
            blob = evidence[label] * ndimage.binary_dilation(components == index)
            if blob.max() > _SURE:
                blobs.append((label, blob))
    largest = max((blob.sum() for _, blob in blobs), default=0.0)
    size = frame.camera.width, frame.camera.height
    return [
        _Candidate(label, np.asarray(cv2.resize(blob, size), dtype=np.float32))
        for label, blob in blobs
        if blob.sum() >= _RIVAL_SIZE * largest
    ]


def _solid(mask: Mask, frame: Frame) -> Mask:
    """The mask's largest connected piece in space, less the rim where depth is of the background."""
    core = cv2.erode(mask.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    core &= False if frame.depth is None else frame.depth > 0
    points = frame.points(core)
    if len(points) < _MIN_POINTS:
        return core
    near = np.abs(points - np.median(points, axis=0)).max(axis=1) < 0.5
    near &= points[:, 2] > _support_height(mask, frame) + _FLATNESS
    core[core], points = near, points[near]
    cells = tuple(((points - points.min(axis=0, initial=9.0)) / _GAP).astype(int).T)
    grid = np.zeros(np.max(cells, axis=1, initial=0) + 1, dtype=bool)
    grid[cells] = True
    pieces = ndimage.label(grid, np.ones((3, 3, 3)))[0][cells]
    # The far wall of a cup is apart from the near one, and as much the cup as it.
    core[core] = np.bincount(pieces)[pieces] > 0.1 * len(pieces)
    return core


def _support_height(mask: Mask, frame: Frame) -> float:
    """The height of what the thing stands on: the lowest level that is plentiful around it."""
    around = cv2.dilate(mask.astype(np.uint8), np.ones((21, 21), np.uint8)).astype(bool) & ~mask
    heights = frame.points(around)[:, 2]
    return float(np.percentile(heights, 25)) if len(heights) else -np.inf


def _direction(side: str, frame: Frame) -> Floats:
    """The level unit vector towards a side of the picture."""
    right = frame.camera.pose[:3, 0] * (1, 1, 0)
    right = right / np.linalg.norm(right)
    back = np.cross((0, 0, 1), right)
    return {"left": -right, "right": right, "back": back, "front": -back}[side]


def _half(mask: Mask, direction: Floats, frame: Frame) -> Mask:
    """Cuts along the thing's own sides, since it rarely stands square to the camera."""
    points = frame.points(mask)
    corners = cv2.boxPoints(cv2.minAreaRect(points[:, :2].astype(np.float32)))
    axis = max(np.roll(corners, 1, axis=0) - corners, key=lambda edge: edge @ direction[:2])
    half = mask.copy()
    half[mask] = (points[:, :2] - corners.mean(axis=0)) @ axis > 0
    return half


def _spot_beside(points: Points, direction: Floats) -> Floats:
    middle = regions.centre(points)
    return middle + direction * float(((points - middle) @ direction).max() + _BESIDE)


def _free_spot(text: str, spot: Floats, frame: Frame) -> Sighting:
    everything = frame.points(np.ones(frame.rgb.shape[:2], dtype=bool))
    heights = everything[np.linalg.norm(everything[:, :2] - spot[:2], axis=1) < 0.06, 2]
    if len(heights) < _MIN_POINTS or np.ptp(np.percentile(heights, (1, 99))) > 0.01:
        raise not_found(text, "the camera sees no free, level spot there")
    return Sighting(text, regions.disc(np.append(spot[:2], np.median(heights))), None)
