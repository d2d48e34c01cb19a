"""Recognises things by comparing DINOv2 patch features with those of labelled pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from leap_core.arrays import Mask, Rgb
from leap_core.failures import InputError
from leap_core.files import Strict
from leap_core.pretrained import load_pretrained
from leap_core.weights import load_weights, save_weights

SHIPPED_GALLERY = Path(__file__).with_name("gallery.safetensors")
BACKGROUND = "background"
ENCODER = "facebook/dinov2-small"
SHARPNESS = 30.0  # turns cosine similarities into logits
_CUT_OUT = "cut-out/"  # the prefix of their keys in the file
_PATCH = 14
_PATCHES = 1200
_CUT_OUT_PATCHES = 7  # a side
_CUT_OUT_SIDE = 64  # px; smaller things are not enlarged to fill it, so that their size shows
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)


def imagenet_input(rgb: Rgb, width: int, height: int) -> torch.Tensor:
    """A batch of one picture, as DINOv2 and SAM 2 take it."""
    scaled = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_LINEAR) / np.float32(255)
    normalised = (scaled - _IMAGENET_MEAN) / _IMAGENET_STD
    return torch.from_numpy(normalised).permute(2, 0, 1)[None]


class PatchEncoder:
    def __init__(self, model: str = ENCODER) -> None:
        from transformers import AutoModel

        self._model = load_pretrained(AutoModel, model).eval()

    @torch.inference_mode()
    def __call__(self, rgb: Rgb) -> torch.Tensor:
        """Unit-length features, rows × columns × channels."""
        height, width = rgb.shape[:2]
        scale = (_PATCHES / (height * width)) ** 0.5
        rows, columns = round(height * scale), round(width * scale)
        tokens = self._model(imagenet_input(rgb, columns * _PATCH, rows * _PATCH)).last_hidden_state
        return torch.nn.functional.normalize(tokens[0, 1:].view(rows, columns, -1), dim=-1)

    @torch.inference_mode()
    def cut_outs(self, rgb: Rgb, masks: Sequence[Mask]) -> torch.Tensor:
        """One unit-length feature for each mask, from its pixels alone, unswayed by neighbours."""
        side = _CUT_OUT_PATCHES * _PATCH
        pictures = torch.cat([imagenet_input(_cut_out(rgb, mask), side, side) for mask in masks])
        tokens = self._model(pictures).last_hidden_state
        both = torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)
        return torch.nn.functional.normalize(both, dim=-1)


def _cut_out(rgb: Rgb, mask: Mask) -> Rgb:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    side = max(_CUT_OUT_SIDE, width, height)
    window = slice(top, top + height), slice(left, left + width)
    picture = np.full((side, side, 3), 128, np.uint8)
    middle = picture[(side - height) // 2 :, (side - width) // 2 :][:height, :width]
    middle[mask[window]] = rgb[window][mask[window]]
    return picture


class GalleryHeader(Strict):
    format: Literal["leap_ros gallery"] = "leap_ros gallery"
    version: Literal[1] = 1
    encoder: str = ENCODER


class Prototypes(dict[str, torch.Tensor]):
    """A few typical features for each label, and for the background."""

    def logits(self, features: torch.Tensor) -> torch.Tensor:
        """A score for each label, in the last dimension."""
        best = [(features @ group.T).amax(dim=-1) for group in self.values()]
        return SHARPNESS * torch.stack(best, dim=-1)

    def probabilities(self, features: torch.Tensor) -> dict[str, NDArray[np.float32]]:
        shares = self.logits(features).softmax(dim=-1).movedim(-1, 0).contiguous().numpy()
        return dict(zip(self, shares, strict=True))


@dataclass
class Gallery:
    """`patches` say roughly where a thing is. `cut_outs` tell touching things apart."""

    patches: Prototypes
    cut_outs: Prototypes
    encoder: str = ENCODER

    @classmethod
    def load(cls, path: Path) -> "Gallery":
        tensors, header = load_weights(path, GalleryHeader)
        gallery = cls(Prototypes(), Prototypes(), header.encoder)
        for key, tensor in tensors.items():
            group = gallery.cut_outs if key.startswith(_CUT_OUT) else gallery.patches
            group[key.removeprefix(_CUT_OUT)] = tensor.float()
        is_sound = all(tensor.ndim == 2 and tensor.isfinite().all() for tensor in tensors.values())
        if BACKGROUND not in gallery.patches or not is_sound:
            raise InputError(f"{path} does not hold a gallery's features")
        return gallery

    def save(self, path: Path) -> None:
        tensors = self.patches | {_CUT_OUT + label: group for label, group in self.cut_outs.items()}
        halved = {key: tensor.detach().half() for key, tensor in tensors.items()}
        save_weights(path, halved, GalleryHeader(encoder=self.encoder))

    @property
    def labels(self) -> list[str]:
        return [label for label in self.patches if label != BACKGROUND]
