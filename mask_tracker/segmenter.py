"""The first mask of a thing, from SAM 2.1."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import Sam2Config, Sam2Model

from leap_core.arrays import Mask, Rgb
from leap_core.pretrained import load_pretrained
from mask_tracker.gallery import imagenet_input

_CONTEXT = 1.6  # the crop's side over the box's
_SURELY_INSIDE = 10  # px from the edge of the evidence
_SURELY_OUTSIDE = 0.03  # evidence


class Segmenter:
    """Runs SAM at a small size on a crop, where the thing is as large as in a full-size picture."""

    def __init__(self, model: str, size: int) -> None:
        config = load_pretrained(Sam2Config, model)
        config.prompt_encoder_config.image_size = size
        config.vision_config.backbone_feature_sizes = [[size // s, size // s] for s in (4, 8, 16)]
        self._model = load_pretrained(Sam2Model, model, config=config).eval()
        self._size = size

    @torch.inference_mode()
    def __call__(self, rgb: Rgb, evidence: NDArray[np.float32]) -> Mask:
        """Of SAM's masks for the box around `evidence` (0 to 1), the one that agrees best."""
        left, top, width, height = cv2.boundingRect((evidence > 0.4).astype(np.uint8))
        side = round(_CONTEXT * max(width, height)) + 16
        x0, y0 = max(0, left + (width - side) // 2), max(0, top + (height - side) // 2)
        window = slice(y0, y0 + side), slice(x0, x0 + side)
        crop, hint = rgb[window], evidence[window]
        scale = self._size / np.array(crop.shape[1::-1])
        box = (np.array([[left, top], [left + width, top + height]]) - (x0, y0)) * scale
        inside = cv2.distanceTransform((hint > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
        point = np.array(cv2.minMaxLoc(inside)[3]) * scale
        output = self._model(
            pixel_values=imagenet_input(crop, self._size, self._size),
            input_boxes=torch.tensor(box, dtype=torch.float32).view(1, 1, 4),
            input_points=torch.tensor(point, dtype=torch.float32).view(1, 1, 1, 2),
            input_labels=torch.ones(1, 1, 1, dtype=torch.long),
            multimask_output=True,
        )
        logits = torch.nn.functional.interpolate(output.pred_masks[0], hint.shape, mode="bilinear")
        candidates = logits[0].numpy() > 0
        agreement = [(hint * mask).sum() / np.maximum(hint, mask).sum() for mask in candidates]
        mask = np.zeros(evidence.shape, dtype=bool)
        mask[window] = candidates[np.argmax(agreement)]
        # At this size SAM leaves holes in plain surfaces, and may spill onto a neighbour.
        mask[window] = (mask[window] | (inside > _SURELY_INSIDE)) & (hint > _SURELY_OUTSIDE)
        return mask
