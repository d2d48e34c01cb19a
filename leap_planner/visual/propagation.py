"""A min-plus recurrence over the token grid, which carries information across any picture.

It is the kind of layer that value iteration networks use. What its sources and costs stand for is
left to training.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from leap_planner.visual.worlds import STEPS

_OUTSIDE = 1e6


def propagate(sources: Tensor, costs: Tensor) -> tuple[Tensor, Tensor]:
    """Solve `value = min(source, cost + a neighbour's value)` for H×W×N sources.

    The costs are 4×H×W×N and positive. Returns the values, and the five terms of each minimum.
    """
    rows, columns, count = sources.shape
    with torch.no_grad():
        values = sources
        for _ in range(rows * columns):
            previous, values = values, _terms(values, sources, costs).amin(0)
            if torch.equal(previous, values):
                break
    if torch.is_grad_enabled():
        # A value is a sum along one chain of choices. Summing it again by pointer doubling gives
        # the gradient in a few steps, however long the loop above ran.
        choice = _terms(values, sources.detach(), costs.detach()).min(0).indices
        cells = rows * columns
        offsets = torch.tensor([row * columns + column for row, column in STEPS] + [cells])
        parents = torch.arange(cells)[:, None] + offsets[choice.flatten(0, 1)]
        parents = F.pad(parents.clamp(max=cells), (0, 0, 0, 1), value=cells)  # chains end here
        own = torch.cat([costs, sources[None]]).gather(0, choice[None])
        sums = F.pad(own.view(cells, count), (0, 0, 0, 1))
        for _ in range(cells.bit_length()):
            sums, parents = sums + sums.gather(0, parents), parents.gather(0, parents)
        values = sums[:cells].view(rows, columns, count)
    return values, _terms(values, sources, costs)


def _terms(values: Tensor, sources: Tensor, costs: Tensor) -> Tensor:
    rows, columns, _ = values.shape
    padded = F.pad(values, (0, 0, 1, 1, 1, 1), value=_OUTSIDE)
    onward = [
        cost + padded[1 + row : 1 + row + rows, 1 + column : 1 + column + columns]
        for cost, (row, column) in zip(costs, STEPS, strict=True)
    ]
    return torch.stack([*onward, sources])
