"""Cutie behind the heavy trackers' interface."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from leap_core.arrays import Mask
from mask_tracker.heavy.cutie_step import CutieStep
from mask_tracker.heavy.cutie_tuning import tune
from mask_tracker.heavy.interface import View


class CutieTracker:
    """Takes over `network`. `size` is the longer side of what it sees; a GPU works in halves."""

    def __init__(
        self, network: Any, size: int, device: torch.device, *, half: bool | None = None
    ) -> None:
        self._half = device.type == "cuda" if half is None else half
        self._network = tune(network, device, half=self._half)
        self._size, self._device = size, device
        self._step: CutieStep | None = None
        self._counts = 0, 0

    @torch.inference_mode()
    def start(self, cameras: int, objects: int) -> None:
        self._counts = cameras, objects
        if self._step is not None:
            self._step.reset()

    @torch.inference_mode()
    def step(self, views: Sequence[View]) -> list[Mask]:
        numbers = torch.arange(1, self._counts[1] + 1, device=self._device)[:, None, None]
        # `max` has a quicker kernel than `argmax` across planes on a CPU.
        masks = [found.max(dim=0).indices == numbers for found in self.probabilities(views)]
        return [mask.cpu().numpy() for mask in masks]

    @torch.inference_mode()
    def probabilities(self, views: Sequence[View]) -> list[Tensor]:
        """As `step`, but (background + objects)×H×W on the device, valid until the next call."""
        shape = views[0].rgb.shape[:2]
        height, width = (16 * max(1, round(side * self._size / max(shape) / 16)) for side in shape)
        size = height, width
        with torch.cuda.device(self._device if self._device.type == "cuda" else -1):
            if self._step is None or self._step.shape != (*self._counts, size):
                self._step = CutieStep(self._network, *self._counts, size, half=self._half)
            for image, view in zip(self._step.images, views, strict=True):
                image.copy_(_resize(self._upload(view.rgb).permute(2, 0, 1) / 255, size))
            given = [
                {
                    n: _resize(self._upload(m)[None].float(), size)[0] > 0.5
                    for n, m in v.given.items()
                }
                for v in views
            ]
            found = self._step.advance(given)
        return [_resize(p, view.rgb.shape[:2]) for p, view in zip(found, views, strict=True)]

    def _upload(self, array: np.ndarray[Any, Any]) -> Tensor:
        return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(self._device)


def _resize(planes: Tensor, size: tuple[int, ...]) -> Tensor:
    return (
        planes
        if planes.shape[1:] == size
        else F.interpolate(planes[None], size, mode="bilinear")[0]
    )
