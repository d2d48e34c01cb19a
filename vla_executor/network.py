"""The small policy: masked points and the arm's state in, a chunk of waypoints out.

Everything is seen from the anchor, the last waypoint already committed, with the axes turned to
the gripper's heading. The same motion then looks the same anywhere on the table, at any delay.
"""

from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor, nn

from leap_core.primitives import CARRIES, Kind

HORIZON = 10  # waypoints predicted after the committed ones
MAX_COMMITTED = 8
POINTS = 128  # of each mask
_BAND = 0.012  # m: how deep a cloud's top and bottom are
# With the axes, the directions in which a cloud's reach is measured.
_SLANTS = [way for way in product((-1.0, 0.0, 1.0), repeat=3) if way.count(0) < 2]
_LENGTH = 0.1  # m: the unit of lengths going in and out
_ANGLE = 0.4  # rad


class Inputs(NamedTuple):
    """A batch, in base_link."""

    kind: Tensor  # B, index into Kind
    purpose: Tensor  # B, see `purpose_of`
    clouds: Tensor  # B×2×N×3: the object and the target
    has_target: Tensor  # B
    anchor: Tensor  # B×4×4
    reference: Tensor  # B×4×4, where the arm has been led by now
    tool: Tensor  # B×3, where it is
    force: Tensor  # B×3
    progress: Tensor  # B×4: peak force, distance hauled, angle turned, and the peak of that
    object_shift: Tensor  # B×3
    gripper: Tensor  # B×3: opening, closing, holding
    committed: Tensor  # B×3: how many, how many of them close, whether the last one does


def purpose_of(kind: Kind, following: Kind | None) -> int:
    """What the next primitive asks of this one. Most ask nothing, so they combine freely."""
    if kind is Kind.GRASP:
        return int(following in (Kind.TWIST, Kind.PULL, Kind.ROTATE))  # lift nothing
    if kind in CARRIES and following in (Kind.INSERT, Kind.TILT):
        return 2 if following is Kind.INSERT else 3
    return 0


def is_among(kinds: Tensor, *wanted: Kind) -> Tensor:
    return torch.tensor([kind in wanted for kind in Kind], device=kinds.device)[kinds]


def heading_axes(pose: Tensor) -> Tensor:
    """Level axes with x along the fingers' travel, as columns."""
    cos, sin = nn.functional.normalize(pose[:, :2, 0], dim=1).unbind(1)
    zero, one = torch.zeros_like(cos), torch.ones_like(cos)
    return torch.stack([cos, -sin, zero, sin, cos, zero, zero, zero, one], dim=1).view(-1, 3, 3)


def _two_scales(lengths: Tensor) -> Tensor:
    """Reach needs half a metre and a grasp a few millimetres."""
    return torch.cat([lengths / (2 * _LENGTH), torch.tanh(lengths / 0.03)], dim=-1)


def _elongation(clouds: Tensor) -> Tensor:
    """How strongly, and which way, each cloud is stretched when seen from above."""
    x, y = (clouds[:, :, :2] - clouds[:, :, :2].mean(dim=3, keepdim=True)).unbind(dim=2)
    xx, yy, xy = ((a * b).mean(dim=2) for a, b in ((x, x), (y, y), (x, y)))
    moments = torch.stack([xx - yy, 2 * xy], dim=-1) / (xx + yy + 1e-9)[..., None]
    # The steep copy tells which way round is shorter when the fingers start across the length.
    return torch.cat([3 * moments, torch.tanh(20 * moments)], dim=-1)


def _describe(clouds: Tensor) -> tuple[Tensor, Tensor]:
    """The middles of B×2×3×N clouds, and measures of their places and shapes.

    Fixed measures cost little to train, and generalise from twenty demonstrations of a task.
    """
    low, high = clouds.amin(dim=3), clouds.amax(dim=3)
    middle = (low + high) / 2
    own = clouds - middle[..., None]
    reach = (nn.functional.normalize(own.new_tensor(_SLANTS), dim=1) @ own).amax(dim=3)
    height, inward = own[:, :, 2] / _BAND, -own[:, :, :2].square().sum(dim=2) / (2 * _BAND) ** 2
    weights = torch.stack([height, -height, inward, 0 * height], dim=2).softmax(dim=3)
    top, bottom, core, mean = (weights @ own.transpose(2, 3)).unbind(dim=2)
    places = torch.cat([low, high, middle, middle + mean, middle + top, middle + core], dim=-1)
    shape = torch.cat([reach, high - middle, top, bottom, core, mean], dim=-1) / 0.04
    return middle, torch.cat([_two_scales(places), shape, _elongation(clouds)], dim=-1)


def _memory(inputs: Inputs, axes: Tensor) -> list[Tensor]:
    """Each primitive gets only the memory that it needs: more would be a clock to lean on."""
    kind, (force, hauled, turned, peak_turn) = inputs.kind, inputs.progress.T[..., None]
    pressing = is_among(kind, Kind.PUSH, Kind.PRESS)[:, None]
    turning = is_among(kind, Kind.TWIST, Kind.ROTATE, Kind.TILT)[:, None]
    shift = (inputs.object_shift[:, None] @ axes)[:, 0] * is_among(kind, Kind.PUSH)[:, None]
    turn = inputs.anchor[:, :3, :3] @ inputs.reference[:, :3, :3].transpose(1, 2)
    turn_ahead = (turn - turn.transpose(1, 2)).flatten(1)[:, None, [7, 2, 3]] @ axes
    return [
        _two_scales(shift),
        torch.tanh(force * pressing / 10),
        hauled * is_among(kind, Kind.PULL)[:, None] / 0.04,
        torch.cat([2 * turned, 2 * peak_turn, turn_ahead[:, 0]], dim=1) * turning,
    ]


class Network(nn.Module):
    def __init__(self, width: int = 256) -> None:
        super().__init__()
        self.kinds = nn.Embedding(len(Kind), width)
        self.purposes = nn.Embedding(4, width)
        self.entry = nn.Linear(2 * 75 + 46, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
            )
            for _ in range(4)
        )
        self.exit = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, HORIZON * 7))
        for embedding in (self.kinds, self.purposes):
            nn.init.normal_(embedding.weight, std=0.3)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor]:
        """Offsets from the anchor and turns of it (both B×H×3, base_link), and closing logits."""
        axes, origin = heading_axes(inputs.anchor), inputs.anchor[:, :3, 3]
        to_base, reference = axes.transpose(1, 2), inputs.reference[:, :3, 3]
        # What the gripper holds will have travelled to the anchor with it.
        origins = torch.stack([origin.lerp(reference, inputs.gripper[:, 2:]), origin], dim=1)
        clouds = to_base[:, None] @ (inputs.clouds - origins[:, :, None]).transpose(2, 3)
        middle, shapes = _describe(clouds)
        present = torch.stack([torch.ones_like(inputs.has_target), inputs.has_target], dim=1)
        lag_and_lead = torch.stack([inputs.tool - reference, origin - reference], dim=1) @ axes
        free_heading = is_among(inputs.kind, Kind.GRASP)[:, None]
        state = [
            (shapes * present[..., None]).flatten(1),
            _two_scales(lag_and_lead.flatten(1)),
            _two_scales((middle[:, 1] - middle[:, 0]) * inputs.has_target[:, None]),
            torch.tanh((inputs.force[:, None] @ axes)[:, 0] / 10),
            *_memory(inputs, axes),
            inputs.has_target[:, None],
            2 * axes[:, :2, 0] * ~free_heading,
            3 * (inputs.anchor[:, None, :3, 2] @ axes)[:, 0, :2],
            origin[:, 2:] / _LENGTH,
            inputs.gripper[:, :1] / 0.04,
            inputs.gripper[:, 1:],
            inputs.committed[:, :2] / 4,
            inputs.committed[:, 2:],
        ]
        hidden = self.entry(torch.cat(state, dim=1))
        hidden = hidden + self.kinds(inputs.kind) + self.purposes(inputs.purpose)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        output = self.exit(hidden).view(-1, HORIZON, 7)
        offsets, turns = output[..., :3].cumsum(dim=1), output[..., 3:6].cumsum(dim=1)
        return offsets @ to_base * (_LENGTH / 4), turns @ to_base * (_ANGLE / 4), output[..., 6]
