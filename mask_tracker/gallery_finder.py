"""Finds the things that a gallery knows: roughly by patches, then exactly by SAM."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from leap_core.arrays import Mask, Rgb
from leap_core.values import Frame
from mask_tracker import shapes
from mask_tracker.gallery import BACKGROUND, Gallery, PatchEncoder
from mask_tracker.names import Name, read_name, share_of_colour
from mask_tracker.segmenter import Evidence, Segmenter

_SURE = 0.75  # the best patch of a real find is at least this probable
_PURE = 0.55  # its share of the evidence for any thing in its mask; a look-alike's is patchy
_RIVAL_SIZE = 0.25  # a find this small beside the largest is a stray patch or a sliver
_WORTH_A_LOOK = 0.2  # evidence, for a small thing
_PLACES, _PROMPTS, _PROPOSALS = 3, 6, 12  # at most: for a name, at a place, and at a place
_PLAUSIBLE = 0.1  # probability of a cut-out
_AGREED = 0.95  # that probability, plus the patches' mean evidence in it
_FAINT = 0.3  # that evidence, of a rival to a sure find: a corner of something else
_TURN = 15.0  # degrees, of the picture for a second look
_NEIGHBOURS = np.ones((3, 3))


class GalleryFinder:
    def __init__(self, path: Path, segmenter: Segmenter) -> None:
        self._gallery = Gallery.load(path)
        self._encoder = PatchEncoder(self._gallery.encoder)
        self._segmenter = segmenter
        self._look = lru_cache(maxsize=2)(self._evidence)
        self._turned = lru_cache(maxsize=1)(
            lambda frame: replace(frame, rgb=_turn(frame.rgb, _TURN))
        )

    def __call__(self, texts: Sequence[str], frame: Frame) -> Iterator[tuple[Name, list[Mask]]]:
        for name in [read_name(text, self._gallery.labels) for text in texts]:
            small = [label for label in name.labels if label in self._gallery.cut_outs]
            masks = self._large([label for label in name.labels if label not in small], frame)
            for label in small:
                look = label, name.colour, frame
                found = _without_faces(self._small(*look) or self._askew(*look))
                masks += [piece for mask in found for piece in shapes.separate(mask, frame)]
            yield name, masks

    def _evidence(self, frame: Frame) -> dict[str, Evidence]:
        return self._gallery.patches.probabilities(self._encoder(frame.rgb))

    def _large(self, labels: Sequence[str], frame: Frame) -> list[Mask]:
        evidence = self._look(frame)
        blobs = [blob for label in labels for blob in _blobs(evidence[label])]
        least = _RIVAL_SIZE * max((blob.sum() for blob in blobs), default=0.0)
        anything = _enlarge(1 - evidence[BACKGROUND], frame.rgb)
        large = [_enlarge(blob, frame.rgb) for blob in blobs if blob.sum() >= least]
        masks = [(self._segmenter.from_evidence(frame.rgb, blob), blob) for blob in large]
        return [mask for mask, blob in masks if blob[mask].sum() > _PURE * anything[mask].sum()]

    def _small(self, label: str, colour: str, frame: Frame) -> list[Mask]:
        """A patch is half a cube wide, so here patches only say where to look more closely."""
        evidence = self._look(frame)[label]
        pieces, count = ndimage.label(evidence > _WORTH_A_LOOK, _NEIGHBOURS)
        places = [evidence * (pieces == index + 1) for index in range(count)]
        # From one point, SAM tends to give only the cap of a bottle; from a box, all of it.
        masks = self._large([label], frame)
        for place in sorted(places, key=lambda place: -place.sum())[:_PLACES]:
            best = np.argsort(-place, axis=None)[: np.count_nonzero(place)]
            spread = best[:: math.ceil(len(best) / _PROMPTS)]
            patches = np.column_stack(np.unravel_index(spread, place.shape)[::-1])
            points = (patches + 0.5) * len(frame.rgb) / len(place)
            masks += self._segmenter.around(frame.rgb, points)[:_PROPOSALS]
        if not masks:
            return []
        features = self._encoder.cut_outs(frame.rgb, masks)
        scores = self._gallery.cut_outs.probabilities(features)[label]
        seen = _enlarge(evidence, frame.rgb)
        # Either view can be fooled alone: patches by a neighbour, a cut-out by a look-alike's face.
        support = np.array([seen[mask].mean() for mask in masks])
        agreed = (scores > _PLAUSIBLE) & (scores + support > _AGREED)
        if not colour and (support[agreed] > _SURE).any():  # a rare colour has little support
            agreed &= support > _FAINT
        if colour:  # of two touching cups and their union, the one that is most that colour
            scores *= [share_of_colour(frame.rgb[mask], colour) for mask in masks]
        found: list[Mask] = []
        for index in sorted(np.flatnonzero(agreed), key=lambda index: -scores[index]):
            mask = masks[index]
            if all((mask & other).sum() < 0.3 * min(mask.sum(), other.sum()) for other in found):
                found.append(mask)
        return found

    def _askew(self, label: str, colour: str, frame: Frame) -> list[Mask]:
        """Where a thing's edges all run along the patches', they can take it for another."""
        found = self._small(label, colour, self._turned(frame))
        return [_turn(mask.astype(np.uint8), -_TURN) > 0 for mask in found]


def _turn(picture: Rgb, degrees: float) -> Rgb:
    height, width = picture.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    return np.asarray(cv2.warpAffine(picture, turn, (width, height)), np.uint8)


def _without_faces(masks: list[Mask]) -> list[Mask]:
    """A sliver that adjoins a find is a face of it that SAM left out."""

    def is_face(mask: Mask) -> bool:
        rim = ndimage.binary_dilation(mask, _NEIGHBOURS, iterations=2)
        return any(mask.sum() < _RIVAL_SIZE * other.sum() and other[rim].any() for other in masks)

    return [mask for mask in masks if not is_face(mask)]


def _blobs(evidence: Evidence) -> list[Evidence]:
    pieces, count = ndimage.label(evidence > 0.5, _NEIGHBOURS)
    blobs = (evidence * ndimage.binary_dilation(pieces == index + 1) for index in range(count))
    return [blob for blob in blobs if blob.max() > _SURE]


def _enlarge(evidence: Evidence, rgb: Rgb) -> Evidence:
    return np.asarray(cv2.resize(evidence, (rgb.shape[1], rgb.shape[0])), np.float32)
