"""Adds a thing to a gallery from one picture and a name."""

import re
from pathlib import Path

import cv2
import numpy as np
import torch

from leap_core.arrays import Mask, Rgb
from leap_core.failures import InputError
from mask_tracker.gallery import BACKGROUND, SHIPPED_GALLERY, Gallery, PatchEncoder
from mask_tracker.grounder import GrounderSettings
from mask_tracker.segmenter import Box, Segmenter

_SHOWS = 0.4  # share of a patch that the thing must cover
_MOST_PATCHES = 48  # kept from each view


def teach(name: str, rgb: Rgb, where: Box, path: Path) -> Mask:
    """Update the gallery at `path`, which starts from the shipped one. Returns the mask used."""
    label = " ".join(re.findall(r"\w+", name.casefold()))
    if label in ("", BACKGROUND):
        raise InputError(f'"{name}" cannot be the name of a thing')
    where.check(rgb.shape[1], rgb.shape[0])
    gallery, settings = Gallery.load(path if path.exists() else SHIPPED_GALLERY), GrounderSettings()
    mask = Segmenter(settings.segmenter, settings.segmenter_size).from_box(rgb, where)
    encode = PatchEncoder(gallery.encoder)
    # The mirror image and a half-patch shift stand in for other places on the table.
    for view in (np.asarray, np.fliplr, lambda image: np.roll(image, (8, 8), axis=(0, 1))):
        features = encode(np.ascontiguousarray(view(rgb)))
        grid = features.shape[1], features.shape[0]
        cover = cv2.resize(view(mask).astype(np.float32), grid, interpolation=cv2.INTER_AREA)
        _learn(gallery, label, features.flatten(0, 1), torch.from_numpy(cover).flatten())
    if label not in gallery.prototypes:
        raise InputError("the thing is too small in this picture; it needs about 20×20 pixels")
    gallery.save(path)
    return mask


def _learn(gallery: Gallery, label: str, features: torch.Tensor, cover: torch.Tensor) -> None:
    own = features[cover > _SHOWS]
    if len(own) == 0:
        return
    before = gallery.logits(features).argmax(dim=1)
    labels = list(gallery.prototypes)
    _extend(gallery, label, own[torch.linspace(0, len(own) - 1, _MOST_PATCHES).long().unique()])
    after = gallery.logits(features).argmax(dim=1)
    # Whatever else in the picture now looks like the new thing goes back to what it was.
    stolen = (cover == 0) & (after != before)
    for index in before[stolen].unique().tolist():
        _extend(gallery, labels[index], features[stolen & (before == index)])


def _extend(gallery: Gallery, label: str, features: torch.Tensor) -> None:
    gallery.prototypes[label] = torch.cat([gallery.prototypes.get(label, features[:0]), features])
