"""The first mask of a thing, from SAM or SAM 2.1."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from leap_core.arrays import Floats, Mask, Rgb
from leap_core.failures import InputError
from leap_core.pretrained import load_pretrained
from mask_tracker.gallery import imagenet_input

Evidence = NDArray[np.float32]  # H×W: the probability that each pixel shows the thing
_CONTEXT = 1.6  # the crop's side over the box's
_CLICK_CONTEXT = 0.5  # the crop's side over the picture's height
_REACH = 28  # px from a pixel of a small thing to its far edge
_SPECK = 100  # px
_SAME = 0.2  # two masks that differ in this share of their pixels are one
_SURELY_INSIDE = 10  # px from the edge of the evidence
_SURELY_OUTSIDE = 0.03  # evidence


@dataclass(frozen=True)
class Box:
    """Pixels. A box without an area is a click."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def is_click(self) -> bool:
        return self.left == self.right and self.top == self.bottom

    def check(self, width: int, height: int) -> None:
        inside = 0 <= self.left <= self.right <= width and 0 <= self.top <= self.bottom <= height
        if not inside or self.left == width or self.top == height:
            raise InputError(f"{self} does not lie in a picture of {width}×{height} pixels")


class Segmenter:
    """Runs SAM on a crop, where at a small size a thing is as large as in a full-size picture."""

    def __init__(self, model: str, size: int) -> None:
        from transformers import AutoConfig, Sam2Config, Sam2Model

        config = load_pretrained(AutoConfig, model)
        if config.model_type not in ("sam", "sam2", "sam2_video"):
            raise InputError(f"the segmenter {model} is a {config.model_type}, not SAM or SAM 2.1")
        if config.model_type == "sam":
            from transformers import SamModel

            self._model = load_pretrained(SamModel, model).eval()
            self._size = config.vision_config.image_size  # its position embedding is fixed
            return
        config = load_pretrained(Sam2Config, model)
        config.prompt_encoder_config.image_size = size
        config.vision_config.backbone_feature_sizes = [[size // s, size // s] for s in (4, 8, 16)]
        self._model = load_pretrained(Sam2Model, model, config=config).eval()
        self._size = size

    def from_box(self, rgb: Rgb, box: Box) -> Mask:
        masks, scores = self._propose(rgb, box, [(box.left, box.top)] if box.is_click else [])
        return np.asarray(masks[scores.argmax()])

    def from_evidence(self, rgb: Rgb, evidence: Evidence) -> Mask:
        """Of SAM's masks for the box around the evidence, the one that agrees with it best."""
        left, top, width, height = cv2.boundingRect((evidence > 0.4).astype(np.uint8))
        inside = cv2.distanceTransform((evidence > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
        column, row = cv2.minMaxLoc(inside)[3]
        masks, _ = self._propose(rgb, Box(left, top, left + width, top + height), [(column, row)])
        best = max(masks, key=lambda mask: evidence[mask].sum() / np.maximum(evidence, mask).sum())
        # At a small size SAM leaves holes in plain surfaces, and may spill onto a neighbour.
        return np.asarray((best | (inside > _SURELY_INSIDE)) & (evidence > _SURELY_OUTSIDE))

    def around(self, rgb: Rgb, points: Floats) -> list[Mask]:
        """The distinct things, and parts of things, at some pixels that lie close together."""
        (left, top), (right, bottom) = points.min(axis=0) - _REACH, points.max(axis=0) + _REACH
        masks, scores = self._propose(rgb, Box(left, top, right, bottom), points, boxed=False)
        largest = 0.3 * (_CONTEXT * max(right - left, bottom - top)) ** 2  # more is the table
        distinct: list[Mask] = []
        for mask in masks[np.argsort(-scores)]:
            area = np.count_nonzero(mask)
            if _SPECK < area < largest and all(
                np.count_nonzero(mask ^ other) > _SAME * area for other in distinct
            ):
                distinct.append(mask)
        return distinct

    @torch.inference_mode()
    def _propose(
        self, rgb: Rgb, box: Box, points: ArrayLike, *, boxed: bool = True
    ) -> tuple[Mask, NDArray[np.float32]]:
        corners = np.array([[box.left, box.top], [box.right, box.bottom]])
        side = (
            _CLICK_CONTEXT * len(rgb) if box.is_click else _CONTEXT * np.ptp(corners, 0).max() + 16
        )
        origin = np.maximum(0, corners.mean(axis=0) - side / 2).astype(int)
        window = (
            slice(origin[1], origin[1] + round(side)),
            slice(origin[0], origin[0] + round(side)),
        )
        crop = rgb[window]
        scale = self._size / np.array(crop.shape[1::-1])
        prompts = {}
        if boxed and not box.is_click:
            prompts["input_boxes"] = torch.tensor((corners - origin) * scale).float().view(1, 1, 4)
        if count := np.size(points) // 2:
            places = torch.tensor((np.asarray(points) - origin) * scale)
            prompts["input_points"] = places.float().view(1, count, 1, 2)
            prompts["input_labels"] = torch.ones(1, count, 1, dtype=torch.long)
        pixels = imagenet_input(crop, self._size, self._size)
        output = self._model(pixel_values=pixels, multimask_output=True, **prompts)
        logits = torch.nn.functional.interpolate(
            output.pred_masks.flatten(1, 2), crop.shape[:2], mode="bilinear"
        )
        masks = np.zeros((logits.shape[1], *rgb.shape[:2]), dtype=bool)
        masks[:, window[0], window[1]] = logits[0].numpy() > 0
        return masks, output.iou_scores.flatten().numpy()
