"""Adds a thing to a gallery from one picture and a name."""

import re
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from torch.nn.functional import normalize, softplus

from leap_core.arrays import Floats, Mask, Rgb
from leap_core.failures import InputError
from mask_tracker.gallery import (
    BACKGROUND,
    SHARPNESS,
    SHIPPED_GALLERY,
    Gallery,
    PatchEncoder,
    Prototypes,
)
from mask_tracker.grounder import GrounderSettings
from mask_tracker.segmenter import Box, Segmenter

_SHOWS = 0.4  # share of a patch that the thing must cover
_VIEWS, _COPIES = 4, 10
_PROTOTYPES = 8
_MARGIN = 4.0  # logits


def teach(name: str, rgb: Rgb, where: Box, path: Path) -> Mask:
    """Update the gallery at `path`, which starts from the shipped one. Returns the mask used."""
    label = " ".join(re.findall(r"\w+", name.casefold())).removeprefix("the ")
    if label in ("", BACKGROUND):
        raise InputError(f'"{name}" cannot be the name of a thing')
    where.check(rgb.shape[1], rgb.shape[0])
    gallery, settings = Gallery.load(path if path.exists() else SHIPPED_GALLERY), GrounderSettings()
    mask = Segmenter(settings.segmenter, settings.segmenter_size).from_box(rgb, where)
    if not mask.any():
        raise InputError("SAM finds no thing there")
    encode = PatchEncoder(gallery.encoder)
    rng, features, covers = np.random.default_rng(0), [], []
    for _ in range(_VIEWS):
        picture, copies = _scatter(rgb, mask, rng)
        patches = encode(picture)
        grid = patches.shape[1], patches.shape[0]
        features.append(patches.flatten(0, 1).numpy())
        covers.append(
            cv2.resize(copies.astype(np.float32), grid, interpolation=cv2.INTER_AREA).ravel()
        )
    _learn(
        gallery.patches, label, torch.from_numpy(np.concatenate(features)), np.concatenate(covers)
    )
    if label in gallery.cut_outs:
        gallery.cut_outs[label] = torch.cat([gallery.cut_outs[label], encode.cut_outs(rgb, [mask])])
    gallery.save(path)
    return mask


def _scatter(rgb: Rgb, mask: Mask, rng: np.random.Generator) -> tuple[Rgb, Mask]:
    """The picture with turned, scaled and shaded copies of the thing, in place of other poses."""
    picture, copies, size = rgb.copy(), mask.copy(), np.array(rgb.shape[1::-1])
    middle = np.argwhere(mask).mean(axis=0)[::-1]
    for _ in range(min(_COPIES, int(0.1 / mask.mean()))):
        move = cv2.getRotationMatrix2D(tuple(middle), rng.uniform(-70, 70), rng.uniform(0.7, 1.25))
        move[:, 0] *= rng.choice((-1, 1))
        move[:, 2] = rng.uniform(0.1, 0.9, 2) * size - move[:, :2] @ middle
        copy = cv2.warpAffine(mask.astype(np.uint8), move, tuple(size)).astype(bool)
        light = rng.uniform(0.8, 1.2) * rng.uniform(0.93, 1.07, 3)
        picture[copy] = (cv2.warpAffine(rgb, move, tuple(size))[copy] * light).clip(0, 255)
        copies |= copy
    return picture, copies


def _learn(known: Prototypes, label: str, features: torch.Tensor, cover: Floats) -> None:
    """Add prototypes that win on the thing, and lose wherever something else already wins."""
    own = features[torch.from_numpy(cover > _SHOWS)]
    if len(own) < _PROTOTYPES:
        raise InputError("the thing is too small in this picture; it needs about 20×20 pixels")
    others = [group for name, group in known.items() if name != label]
    samples = torch.cat([own, features[torch.from_numpy(cover == 0)], *others])
    rivals = SHARPNESS * (samples @ torch.cat(others).T).amax(dim=1)
    wanted = torch.arange(len(samples)) < len(own)
    added = torch.from_numpy(kmeans2(own.numpy(), _PROTOTYPES, minit="points", seed=0)[0])
    optimiser = torch.optim.Adam([added.requires_grad_()], lr=5e-3)
    for _ in range(150):
        lead = SHARPNESS * (samples @ normalize(added).T).amax(dim=1) - rivals
        loss = softplus(_MARGIN - lead[wanted]).mean() + softplus(_MARGIN + lead[~wanted]).mean()
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    known[label] = torch.cat([known.get(label, own[:0]), normalize(added.detach())])
