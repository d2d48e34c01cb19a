"""Redraws the way to a thing for a hand that is much too low or too high to go straight there."""

from collections.abc import Callable

import torch
from torch import Tensor

from vla_executor.network import HORIZON

_STEP = 0.025  # m a waypoint
# A hand that is high up over the table's far corner is out of the arm's reach.
_CEILING, _CEILING_FROM, _CEILING_SLOPE = 0.17, 0.1, 0.6  # m above a place, m away from it, m/m
_TOO_HIGH = 0.06  # m above the ceiling, at which the hand hardly moves sideways

Law = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]


def distance_to(cloud: Tensor, position: Tensor) -> Tensor:
    """To each cloud's middle, seen from above."""
    distance: Tensor = (_middle(cloud) - position[:, :2]).norm(dim=1)
    return distance


def top_of(cloud: Tensor) -> Tensor:
    return cloud[..., 2].amax(dim=1)


def rise_first(start: Tensor, thing: Tensor) -> Tensor:
    """B×H×3 positions that pass over a thing, and come down only when they are right above it."""
    top = top_of(thing)

    def law(away: Tensor, height: Tensor) -> tuple[Tensor, Tensor]:
        wanted = top + (3.5 * (away - 0.01)).clamp(0, 0.075) - 0.024
        return wanted, torch.where(away < 0.018, 1, (height - top - 0.005) / 0.025)

    return _steer(start, thing, law)


def leave_low(start: Tensor, drawer: Tensor) -> Tensor:
    """Likewise from the far corner to a drawer, rising to the usual height only on the way."""

    def law(away: Tensor, height: Tensor) -> tuple[Tensor, Tensor]:
        return 0.3 - 0.8 * (away - 0.42).clamp(0, 0.12), (height - 0.12) / 0.04

    return _steer(start, drawer, law)


def sink_early(start: Tensor, path: Tensor, place: Tensor) -> Tensor:
    """A carry's `path`, from another `start`, brought under a ceiling that slopes to the place."""
    away = (distance_to(place, start) - _CEILING_FROM).clamp(min=0)
    ceiling = (top_of(place) + _CEILING + _CEILING_SLOPE * away)[:, None]
    most = _STEP * torch.arange(1, HORIZON + 1, device=path.device)
    heights = start[:, 2:] + (path[..., 2].minimum(ceiling) - start[:, 2:]).clamp(-most, most)
    freedom = (1 - (heights - ceiling) / _TOO_HIGH).clamp(0.2, 1)
    steps = path[..., :2].diff(dim=1, prepend=start[:, None, :2])
    level = start[:, None, :2] + (steps * freedom[..., None]).cumsum(dim=1)
    return torch.cat([level, heights[..., None]], dim=-1)


def _middle(cloud: Tensor) -> Tensor:
    return (cloud[..., :2].amin(dim=1) + cloud[..., :2].amax(dim=1)) / 2


def _steer(position: Tensor, cloud: Tensor, law: Law) -> Tensor:
    """`law` turns the distance and the height into the wanted height and a share of speed."""
    middle, path = _middle(cloud), []
    for _ in range(HORIZON):
        error = middle - position[:, :2]
        away = error.norm(dim=1)
        wanted, freedom = law(away, position[:, 2])
        sideways = error * (freedom.clamp(0, 1) * (_STEP / away).clamp(max=0.5))[:, None]
        rise = (0.7 * (wanted - position[:, 2])).clamp(-_STEP, _STEP)
        path.append(position := position + torch.cat([sideways, rise[:, None]], dim=1))
    return torch.stack(path, dim=1)
