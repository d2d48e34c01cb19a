"""Trains the tokenizer, and caches what it makes of each cell."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from leap_planner.visual.drawing import LOOKS, draw
from leap_planner.visual.parser import read_cells
from leap_planner.visual.tokenizer import Tokenizer, to_unit
from leap_planner.visual.worlds import AGENT, Grids, Task

_STEPS = 600


def train_tokenizer(task: Task) -> Tokenizer:
    """On noisy patches of all that a cell can show, so it never sees a layout."""
    looks = LOOKS[task]
    patches = to_unit(draw(looks[:, None, None])).flatten(1)
    tokenizer = Tokenizer(len(looks))
    optimiser = torch.optim.Adam(tokenizer.parameters(), fused=True)
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = 5e-3 * (1 - step / _STEPS)
        latents = tokenizer.encoder(patches + 0.1 * torch.randn_like(patches))
        commitment = torch.zeros(())
        # Quantising from the first step would leave most codes unused.
        if step == _STEPS // 2:
            tokenizer.codes.data.copy_(latents)
        if step >= _STEPS // 2:
            codes = tokenizer.codes[tokenizer.nearest(latents)]
            commitment = 0.01 * F.mse_loss(latents, codes)
            latents = latents + (codes - latents).detach()
        loss = F.mse_loss(tokenizer.decoder(latents), patches) + commitment
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return tokenizer.requires_grad_(False)


class TokenCache:
    """Drawing, tokenizing, decoding and reading all treat each cell alone, so tables are exact."""

    def __init__(self, task: Task, tokenizer: Tokenizer) -> None:
        looks = LOOKS[task]
        self._tokens = np.zeros(2 * AGENT, np.int64)
        self._tokens[looks] = tokenizer.encode(draw(np.tile(looks[:, None, None], (2, 2))))[:, 0, 0]
        every_token = torch.arange(len(tokenizer.codes))[:, None, None].expand(-1, 2, 2)
        self._cells = read_cells(tokenizer.decode(every_token))[:, 0, 0]

    def encode(self, grids: Grids) -> Tensor:
        """`tokenizer.encode(draw(grids))`"""
        return torch.from_numpy(self._tokens[grids])

    def read(self, tokens: Tensor) -> Grids:
        """`read_cells(tokenizer.decode(tokens))`"""
        grids: Grids = self._cells[tokens.numpy()]
        return grids
