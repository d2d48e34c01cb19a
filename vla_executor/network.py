"""The small policy: masked points and the arm's state in, a chunk of waypoints out.

Everything is seen from the anchor, the last waypoint already committed, with the axes turned to
the gripper's heading. The same motion then looks the same anywhere on the table, at any delay.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from leap_core.primitives import Kind

HORIZON = 10  # waypoints predicted after the committed ones
MAX_COMMITTED = 8
POINTS = 128  # of each mask
_LENGTH = 0.1  # m: the unit of lengths going in and out
_ANGLE = 0.4  # rad


class Inputs(NamedTuple):
    """A batch, in base_link."""

    kind: Tensor  # B, index into Kind
    clouds: Tensor  # B×2×N×3: the object and the target
    has_target: Tensor  # B
    anchor: Tensor  # B×4×4
    reference: Tensor  # B×3, where the arm has been led by now
    tool: Tensor  # B×3, where it is
    force: Tensor  # B×3
    peak_force: Tensor  # B
    object_shift: Tensor  # B×3
    gripper: Tensor  # B×3: opening, closing, holding
    committed: Tensor  # B×3: how many, how many of them close, whether the last one does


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
    x, y = (clouds - clouds.mean(dim=2, keepdim=True))[..., :2].unbind(dim=-1)
    moments = torch.stack([x * x - y * y, 2 * x * y], dim=-1).mean(dim=2)
    moments = moments / ((x * x + y * y).mean(dim=2)[..., None] + 1e-9)
    # The steep copy tells which way round is shorter when the fingers start across the length.
    return torch.cat([3 * moments, torch.tanh(20 * moments)], dim=-1)


class Network(nn.Module):
    def __init__(self, width: int = 384, features: int = 96) -> None:
        super().__init__()
        self.points = nn.Sequential(
            nn.Linear(9, 64), nn.GELU(), nn.Linear(64, 96), nn.GELU(), nn.Linear(96, features)
        )
        self.kinds = nn.Embedding(len(Kind), width)
        self.entry = nn.Linear(2 * (2 * features + 28) + 40, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
            )
            for _ in range(4)
        )
        self.exit = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, HORIZON * 7))

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor]:
        """Offsets from the anchor and turns of it (both B×H×3, base_link), and closing logits."""
        axes, origin = heading_axes(inputs.anchor), inputs.anchor[:, :3, 3]
        clouds = (inputs.clouds - origin[:, None, None]) @ axes[:, None]
        # What the gripper holds will have travelled to the anchor with it.
        ahead = (origin - inputs.reference)[:, None] @ axes
        clouds[:, 0] += inputs.gripper[:, 2, None, None] * ahead
        low, high = clouds.amin(dim=2), clouds.amax(dim=2)
        middle = (low + high) / 2
        each = torch.cat([_two_scales(clouds), (clouds - middle[:, :, None]) / 0.04], dim=-1)
        encoded = self.points(each)
        extents = torch.cat([low, high, middle, clouds.mean(dim=2)], dim=-1)
        shapes = torch.cat(
            [encoded.amax(dim=2), encoded.mean(dim=2), _two_scales(extents), _elongation(clouds)],
            dim=-1,
        )
        present = torch.stack([torch.ones_like(inputs.has_target), inputs.has_target], dim=1)
        # Only a push needs memory; elsewhere it would be a clock for the network to lean on.
        pushing = (inputs.kind == list(Kind).index(Kind.PUSH))[:, None]
        lag, shift = inputs.tool - inputs.reference, inputs.object_shift * pushing
        vectors = torch.stack([lag, shift], dim=1) @ axes
        state = [
            (shapes * present[..., None]).flatten(1),
            _two_scales(torch.cat([vectors, ahead], dim=1).flatten(1)),
            _two_scales((middle[:, 1] - middle[:, 0]) * inputs.has_target[:, None]),
            torch.tanh((inputs.force[:, None] @ axes)[:, 0] / 10),
            torch.tanh(inputs.peak_force[:, None] * pushing / 10),
            inputs.has_target[:, None],
            2 * axes[:, :2, 0] * (inputs.kind != list(Kind).index(Kind.GRASP))[:, None],
            3 * (inputs.anchor[:, None, :3, 2] @ axes)[:, 0, :2],
            origin[:, 2:] / _LENGTH,
            inputs.gripper[:, :1] / 0.04,
            inputs.gripper[:, 1:],
            inputs.committed[:, :2] / 4,
            inputs.committed[:, 2:],
        ]
        hidden = self.entry(torch.cat(state, dim=1)) + self.kinds(inputs.kind)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        output = self.exit(hidden).view(-1, HORIZON, 7)
        to_base = axes.transpose(1, 2)
        offsets, turns = output[..., :3].cumsum(dim=1), output[..., 3:6].cumsum(dim=1)
        return offsets @ to_base * (_LENGTH / 4), turns @ to_base * (_ANGLE / 4), output[..., 6]
