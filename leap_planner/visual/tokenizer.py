"""A vector-quantised autoencoder that turns each 16-pixel patch into one token, and back."""

import torch
from torch import Tensor, nn

from leap_core.arrays import Rgb
from leap_planner.visual.drawing import CELL, cut_patches, join_patches

LATENT = 16
_PIXELS = 3 * CELL**2


class Tokenizer(nn.Module):
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.encoder = nn.Linear(_PIXELS, LATENT)
        self.codes = nn.Parameter(torch.zeros(vocabulary, LATENT))
        self.decoder = nn.Sequential(nn.Linear(LATENT, 64), nn.GELU(), nn.Linear(64, _PIXELS))

    def nearest(self, latents: Tensor) -> Tensor:
        return (self.codes.square().sum(1) - 2 * latents @ self.codes.T).argmin(-1)

    @torch.no_grad()
    def encode(self, pictures: Rgb) -> Tensor:
        """...×H×W tokens."""
        return self.nearest(self.encoder(to_unit(cut_patches(pictures))))

    @torch.no_grad()
    def decode(self, tokens: Tensor) -> Rgb:
        patches = (self.decoder(self.codes) + 1) * 127.5
        return join_patches(patches.round().clamp(0, 255).to(torch.uint8)[tokens].numpy())


def to_unit(pixels: Rgb) -> Tensor:
    """From -1 to 1."""
    return torch.tensor(pixels, dtype=torch.float32) / 127.5 - 1
