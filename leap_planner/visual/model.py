"""The next frame's tokens, one at a time in reading order, given the present frame's."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from leap_planner.visual.propagation import propagate

WIDTH = 32
HIDDEN = 64
FIELDS = 8  # in each of the two propagation layers
# Faster learning for the numbers that have furthest to go.
_FIELD_GAIN = 4.0
_PAIR_GAIN = 10.0


class FrameModel(nn.Module):
    """`read` looks at a frame once; `generate` and `log_probabilities` are the causal decoder."""

    codes: Tensor

    def __init__(self, codes: Tensor) -> None:
        super().__init__()
        vocabulary, latent = codes.shape
        centred = codes.detach() - codes.detach().mean(0)
        self.register_buffer("codes", centred / centred.std().clamp(min=1e-6))
        self.embed = nn.Sequential(nn.Linear(latent, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
        self.look = nn.Conv2d(WIDTH, WIDTH, 3, padding=1)
        self.costs = nn.Linear(WIDTH, 2 * 4 * FIELDS, bias=False)
        self.sources = nn.Linear(WIDTH, 2 * FIELDS, bias=False)
        self.costs.weight.data /= _FIELD_GAIN
        self.sources.weight.data /= _FIELD_GAIN
        self.merge = nn.Linear(2 * 5 * FIELDS, WIDTH)
        self.mix = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=1) for _ in range(2))
        self.to_hidden = nn.Linear(WIDTH, HIDDEN)
        self.erased = nn.Linear(latent, HIDDEN)
        self.drawn = nn.Linear(latent, HIDDEN, bias=False)
        self.to_code = nn.Linear(HIDDEN, latent, bias=False)
        self.pairs = nn.Parameter(torch.eye(vocabulary) * 0.5)

    def read(self, frames: Tensor) -> Tensor:
        """N×H×W tokens give N×HW×HIDDEN features."""
        table = self.embed(self.codes)
        own = F.embedding(frames, table)
        local = own + _convolve(self.look, own).relu()
        costs = F.embedding(frames, 0.05 + (_FIELD_GAIN * self.costs(table)).clamp(max=6).exp())
        sources = (3 + _FIELD_GAIN * self.sources(local)).clamp(max=7).exp()
        features = local + self.merge(_spread(sources, costs))
        for layer in self.mix:
            features = features + _convolve(layer, features).relu()
        hidden: Tensor = self.to_hidden(features).flatten(1, 2)
        return hidden

    def log_probabilities(
        self, features: Tensor, frames: Tensor, following: Tensor, temperature: float = 1.0
    ) -> Tensor:
        """Of each token of `following`, given those before it: N×HW."""
        old, new = frames.flatten(1), following.flatten(1)
        edits = self._edits(old, new)
        earlier = F.pad(edits[:, :-1], (0, 0, 1, 0)).cumsum(1)
        logits = self._logits(features + earlier, old) / temperature
        return logits.log_softmax(-1).gather(-1, new[..., None])[..., 0]

    @torch.no_grad()
    def generate(
        self, features: Tensor, frames: Tensor, draws: Tensor | None = None, temperature: float = 1
    ) -> Tensor:
        """N×G×H×W tokens: greedy with G = 1, or sampled by N×G×HW uniform `draws`."""
        count, group = len(frames), 1 if draws is None else draws.shape[1]
        memory = torch.zeros(count, group, HIDDEN)
        tokens = []
        for index, old in enumerate(frames.flatten(1).T[..., None]):
            logits = self._logits(features[:, index, None] + memory, old)
            if draws is None:
                new = logits.argmax(-1)
            else:
                cumulative = (logits / temperature).softmax(-1).cumsum(-1)
                chosen = draws[..., index, None] * cumulative[..., -1:]
                new = torch.searchsorted(cumulative, chosen)[..., 0]
            memory += self._edits(old, new)
            tokens.append(new)
        return torch.stack(tokens, -1).view(count, group, *frames.shape[1:])

    def _edits(self, old: Tensor, new: Tensor) -> Tensor:
        """What the decoder remembers of a token. Copies add nothing, however large the picture."""
        edit = F.embedding(old, self.erased(self.codes)) + F.embedding(new, self.drawn(self.codes))
        return edit * (old != new)[..., None]

    def _logits(self, hidden: Tensor, old: Tensor) -> Tensor:
        wanted: Tensor = self.to_code(hidden.relu())
        return wanted @ self.codes.T + F.embedding(old, _PAIR_GAIN * self.pairs)


def _convolve(layer: nn.Module, features: Tensor) -> Tensor:
    result: Tensor = layer(features.permute(0, 3, 1, 2))
    return result.permute(0, 2, 3, 1)


def _spread(sources: Tensor, costs: Tensor) -> Tensor:
    """How near each term of each field comes to its cell's minimum: N×H×W×(2·5·FIELDS).

    The second layer's sources add to the first one's values, so that one errand can follow another.
    """
    count, rows, columns, _ = sources.shape
    # With the batch last, each shift of the grid is a few long runs of memory.
    sources = sources.unflatten(3, (2, FIELDS)).permute(3, 1, 2, 0, 4).flatten(3)
    costs = costs.unflatten(3, (2, 4, FIELDS)).permute(3, 4, 1, 2, 0, 5).flatten(4)
    values, nearness = torch.zeros(()), []
    for source, cost in zip(sources, costs, strict=True):
        values, terms = propagate(values + source, cost)
        nearness.append((values - terms).clamp(min=-20).exp())
    return (
        torch.cat(nearness).view(-1, rows, columns, count, FIELDS).permute(3, 1, 2, 0, 4).flatten(3)
    )
