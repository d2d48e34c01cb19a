"""Recognises things by comparing DINOv2 patch features with those of labelled pictures."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel

from leap_core.arrays import Rgb
from leap_core.files import Strict
from leap_core.pretrained import load_pretrained
from leap_core.weights import load_weights, save_weights

SHIPPED_GALLERY = Path(__file__).with_name("gallery.safetensors")
BACKGROUND = "background"
ENCODER = "facebook/dinov2-small"
SHARPNESS = 30.0  # turns cosine similarities into logits
_PATCH = 14
_PATCHES = 1200
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)


def imagenet_input(rgb: Rgb, width: int, height: int) -> torch.Tensor:
    """A batch of one picture, as DINOv2 and SAM 2 take it."""
    scaled = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_LINEAR) / np.float32(255)
    normalised = (scaled - _IMAGENET_MEAN) / _IMAGENET_STD
    return torch.from_numpy(normalised).permute(2, 0, 1)[None]


class PatchEncoder:
    def __init__(self, model: str = ENCODER) -> None:
        self._model = load_pretrained(AutoModel, model).eval()

    @torch.inference_mode()
    def __call__(self, rgb: Rgb) -> torch.Tensor:
        """Unit-length features, rows × columns × channels."""
        height, width = rgb.shape[:2]
        scale = (_PATCHES / (height * width)) ** 0.5
        rows, columns = round(height * scale), round(width * scale)
        tokens = self._model(imagenet_input(rgb, columns * _PATCH, rows * _PATCH)).last_hidden_state
        return torch.nn.functional.normalize(tokens[0, 1:].view(rows, columns, -1), dim=-1)


class GalleryHeader(Strict):
    format: Literal["leap_ros gallery"] = "leap_ros gallery"
    version: Literal[1] = 1
    encoder: str = ENCODER


class Gallery:
    """A few typical patch features for each label, and for the background."""

    def __init__(self, prototypes: Mapping[str, torch.Tensor], encoder: str = ENCODER) -> None:
        self.prototypes = dict(prototypes)
        self.encoder = encoder

    @classmethod
    def load(cls, path: Path) -> "Gallery":
        tensors, header = load_weights(path, GalleryHeader)
        return cls({label: tensor.float() for label, tensor in tensors.items()}, header.encoder)

    def save(self, path: Path) -> None:
        tensors = {label: tensor.detach().half() for label, tensor in self.prototypes.items()}
        save_weights(path, tensors, GalleryHeader(encoder=self.encoder))

    @property
    def labels(self) -> list[str]:
        return [label for label in self.prototypes if label != BACKGROUND]

    def logits(self, features: torch.Tensor) -> torch.Tensor:
        """A score for each entry of `prototypes`, in the last dimension."""
        best = [(features @ group.T).amax(dim=-1) for group in self.prototypes.values()]
        return SHARPNESS * torch.stack(best, dim=-1)

    def evidence(self, features: torch.Tensor) -> dict[str, NDArray[np.float32]]:
        """For each label, the probability that each patch shows it."""
        maps = self.logits(features).softmax(dim=-1).permute(2, 0, 1).contiguous().numpy()
        return dict(zip(self.prototypes, maps, strict=True))
