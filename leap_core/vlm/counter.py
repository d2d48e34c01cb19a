"""The part of an adapter that finds things in a picture: a head on SmolVLM2's vision tower.

The language model gets one token for each 64×64 pixels, and a cup is smaller than that. The head
reads the tower's patches instead, and marks where each thing that it was taught to count stands.
"""

from pathlib import Path
from typing import Literal

import torch
from pydantic import Field
from torch import nn
from torch.nn import functional

from leap_core.arrays import Rgb
from leap_core.files import Strict
from leap_core.vlm.model import SmolVlm
from leap_core.weights import fill_network, load_weights

COUNTER_FILE = "counter.safetensors"
CELLS_A_PATCH = 2  # along each side, in the maps
_HIDDEN = 64
_DROPOUT = 0.3
_SURE = 0.5  # of a peak in a map
_STRANGENESS = 1.5  # times the distance of the most unusual training picture


class CounterHeader(Strict):
    format: Literal["picture counter"] = "picture counter"
    version: Literal[1] = 1
    names: tuple[str, ...] = Field(min_length=1)
    size: tuple[int, int] = (384, 288)  # pixels
    layers: int = Field(default=3, ge=0, description="Of the tower; later ones cost time")


class Counter(nn.Module):
    """Patch features, batch × rows × columns × width, give a map of logits for each name."""

    usual: torch.Tensor  # the mean patch of the training pictures
    spread: torch.Tensor  # of single patches about it
    reach: torch.Tensor  # the greatest `strangeness` among those pictures

    def __init__(self, header: CounterHeader, width: int) -> None:
        super().__init__()
        self.header = header
        self.register_buffer("usual", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.register_buffer("reach", torch.zeros(()))
        self.narrow = nn.Linear(width, _HIDDEN)
        self.blocks = nn.ModuleList(
            nn.Conv2d(_HIDDEN, _HIDDEN, 3, padding=step, dilation=step) for step in (1, 2)
        )
        self.maps = nn.Conv2d(_HIDDEN, len(header.names) * CELLS_A_PATCH**2, 1)

    @classmethod
    def load(cls, path: Path, width: int) -> "Counter":
        tensors, header = load_weights(path, CounterHeader)
        counter = cls(header, width)
        fill_network(counter, tensors, path)
        return counter.eval()

    def logits(self, patches: torch.Tensor) -> torch.Tensor:
        # Each training picture loses some channels, or the head would learn the pictures by heart.
        kept = functional.dropout(torch.ones_like(patches[:, :1, :1]), _DROPOUT, self.training)
        hidden = self.narrow((patches - self.usual) * (kept / self.spread)).permute(0, 3, 1, 2)
        for block in self.blocks:
            hidden = hidden + block(functional.gelu(hidden))
        # Nearly every cell is empty, and training starts faster if the maps say so at once.
        return functional.pixel_shuffle(self.maps(functional.gelu(hidden)), CELLS_A_PATCH) - 5

    def strangeness(self, mean_patch: torch.Tensor) -> torch.Tensor:
        return ((mean_patch - self.usual) / self.spread).square().mean(dim=-1).sqrt()

    @torch.no_grad()
    def count(self, vlm: SmolVlm, image: Rgb) -> dict[str, int]:
        """How many there are of each name; nothing for a picture unlike those it was trained on."""
        patches = vlm.patches(image, self.header.size, self.header.layers)
        if self.strangeness(patches.mean(dim=(0, 1))) > _STRANGENESS * self.reach:
            return {}
        maps = self.logits(patches[None])[0].sigmoid()
        peaks = (maps == functional.max_pool2d(maps, 3, stride=1, padding=1)) & (maps > _SURE)
        return dict(zip(self.header.names, peaks.sum(dim=(1, 2)).tolist(), strict=True))
