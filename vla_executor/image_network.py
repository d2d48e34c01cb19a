"""The image policy's network: outlines give a key pose, and the key pose gives the motion.

The key pose is where the primitive grips, lets go or presses home. The part that moves towards it
never sees where the hand was, so training can start it from anywhere without new pictures.
Poses are six numbers, as `actions.pose_numbers` gives them.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from leap_core.primitives import Kind
from vla_executor.network import is_among
from vla_executor.tints import FEATURES, MIDDLE

HORIZON = 10
_UNITS = (0.1, 0.1, 0.1, 0.4, 0.4, 0.4)  # m and rad
_DOUBT = 0.015  # m


class ImageInputs(NamedTuple):
    kind: Tensor  # B, index into Kind
    shapes: Tensor  # B×2×2×FEATURES: scene and wrist camera, then object and target
    state: Tensor  # B×7: the signal `pose_opening`
    contact: Tensor  # B×7: the signal `contact`
    anchor: Tensor  # B×7: the signal `anchor`
    key: Tensor | None = None  # B×6: in training, the key pose to move towards


class ImageOutputs(NamedTuple):
    moves: Tensor  # B×HORIZON×6, from the anchor
    closing: Tensor  # B×HORIZON logits
    rough: Tensor  # B×3: the key's position by the scene camera alone
    key: Tensor  # B×6


def is_carrying(kind: Tensor) -> Tensor:
    """These primitives head for their target, and the others for their object."""
    return is_among(kind, Kind.LIFT, Kind.MOVE, Kind.PLACE, Kind.INSERT, Kind.TILT)


def subject(shapes: Tensor, kind: Tensor) -> Tensor:
    """B×2×FEATURES: what the primitive heads for, in each camera."""
    return torch.where(is_carrying(kind)[:, None, None], shapes[:, :, 1], shapes[:, :, 0])


def turned(vectors: Tensor, turns: Tensor) -> Tensor:
    """By rotation vectors (Rodrigues)."""
    half_turns = turns.norm(dim=1, keepdim=True) / torch.pi
    across: Tensor = torch.linalg.cross(turns, vectors)
    inward: Tensor = torch.linalg.cross(turns, across)
    first, second = torch.sinc(half_turns), torch.sinc(half_turns / 2).square() / 2
    return vectors + first * across + second * inward


def _two_scales(values: Tensor) -> Tensor:
    return torch.cat([values / 2, torch.tanh(4 * values)], dim=-1)


class _Stage(nn.Module):
    def __init__(self, inputs: int, width: int, depth: int, outputs: int) -> None:
        super().__init__()
        self.kinds, self.entry = nn.Embedding(len(Kind), width), nn.Linear(inputs, width)
        nn.init.normal_(self.kinds.weight, std=0.3)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
            )
            for _ in range(depth)
        )
        self.exit = nn.Linear(width, outputs)

    def forward(self, kind: Tensor, *parts: Tensor) -> Tensor:
        hidden = self.entry(torch.cat(parts, dim=1)) + self.kinds(kind)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        outputs: Tensor = self.exit(hidden)
        return outputs


class ImageNetwork(nn.Module):
    middle: Tensor
    scale: Tensor
    origin: Tensor
    blur: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("middle", torch.zeros(2, 1, FEATURES))
        self.register_buffer("scale", torch.ones(2, 1, FEATURES))
        self.register_buffer("origin", torch.zeros(6))
        blur = torch.full((FEATURES,), 0.4)
        blur[0], blur[MIDDLE] = 0, 0
        self.register_buffer("blur", blur, persistent=False)
        self.flat = nn.Linear(2, 3)
        self.locate = _Stage(FEATURES, 64, 2, 3)
        self.refine = _Stage(2 * FEATURES + 12, 128, 3, 7)
        self.move = _Stage(FEATURES + 36, 160, 3, HORIZON * 7)

    def calibrate(self, shapes: Tensor, states: Tensor) -> None:
        """Centre and scale the inputs, given all that training has."""
        for camera, seen in enumerate(shapes.unbind(dim=1)):
            visible = seen[seen[..., 0] > 0]
            if len(visible) < 2:  # such as a wrist camera that the recordings lack
                self.scale[camera] = 0
            else:
                self.middle[camera, 0, 1:] = visible[:, 1:].mean(dim=0)
                self.scale[camera, 0, 1:] = 1 / visible[:, 1:].std(dim=0).clamp(min=0.02)
        self.origin.copy_(states[:, :6].median(dim=0).values)

    def forward(self, inputs: ImageInputs) -> ImageOutputs:
        units = self.origin.new_tensor(_UNITS)
        # The planners choose between lift and move by the wording alone.
        kind = torch.where(
            is_among(inputs.kind, Kind.LIFT), list(Kind).index(Kind.MOVE), inputs.kind
        )
        shapes = (inputs.shapes - self.middle) * self.scale * inputs.shapes[..., :1]
        scene, wrist = subject(shapes, kind).unbind(dim=1)
        tool, opening = inputs.state[:, :6], inputs.state[:, 6:] / 0.04
        force, peak_force, peak_turn, grip = inputs.contact.split([3, 1, 1, 2], dim=1)

        # There are few scenes, and the finer features would serve to know each one by heart.
        blurred = scene + self.training * self.blur * torch.randn_like(scene) * scene[:, :1]
        rough = self.origin[:3] + 0.1 * (self.flat(blurred[:, MIDDLE]) + self.locate(kind, blurred))
        # This guess is better on the episodes that it learnt from than it will be.
        guess = rough.detach() + self.training * _DOUBT * torch.randn_like(rough)
        towards = _two_scales(turned(guess - tool[:, :3], -tool[:, 3:]) / 0.1)
        stance = torch.cat([tool[:, 2:] - self.origin[2:], guess[:, 2:] - self.origin[2]], dim=1)
        held = shapes[:, 1, 0] * is_carrying(kind)[:, None]
        change = self.refine(
            kind, wrist, held, scene[:, :1], towards, stance / units[[2, 3, 4, 5, 2]]
        )
        # Where the arm hides the thing from the scene camera, the wrist's view must do alone.
        trust = torch.sigmoid(2 + 2 * change[:, 6:])
        position = tool[:, :3].lerp(guess, trust) + 0.02 * turned(change[:, :3], tool[:, 3:])
        key = torch.cat([position, tool[:, 3:] + 0.2 * change[:, 3:6]], dim=1)

        goal = inputs.key if self.training and inputs.key is not None else key
        anchor, closing = inputs.anchor.split([6, 1], dim=1)
        way = (goal - anchor) / units
        # Elsewhere these would be a clock for the network to lean on.
        pressing, tilting = is_among(kind, Kind.PUSH, Kind.PRESS), is_among(kind, Kind.TILT)
        felt = torch.cat([blurred, torch.tanh(force / 10), torch.tanh(peak_force / 10)], dim=1)
        output = self.move(
            kind,
            _two_scales(torch.cat([way, way[:, :2].norm(dim=1, keepdim=True)], dim=1)),
            torch.tanh(15 * way[:, :3]),
            torch.tanh(15 * way[:, :3].norm(dim=1, keepdim=True)),
            (anchor - self.origin) / units,
            (goal - self.origin)[:, :3] / 0.1,
            felt * pressing[:, None],
            peak_turn * tilting[:, None],
            opening,
            grip,
            closing,
        ).view(-1, HORIZON, 7)
        return ImageOutputs(output[..., :6].cumsum(dim=1) * units / 8, output[..., 6], rough, key)
