"""Batched rotations on the training device, where scipy's cannot run."""

import torch
from torch import Tensor


def to_matrices(turns: Tensor) -> Tensor:
    """Rotation vectors to matrices (Rodrigues)."""
    eye = torch.eye(3, device=turns.device).expand(*turns.shape[:-1], 3, 3)
    cross = torch.linalg.cross(eye, turns[..., None, :].expand_as(eye))
    half_turns = turns.norm(dim=-1)[..., None, None] / torch.pi
    second = 0.5 * (half_turns / 2).sinc().square()
    matrices: Tensor = eye + half_turns.sinc() * cross + second * cross @ cross
    return matrices


def to_vectors(rotations: Tensor) -> Tensor:
    """The inverse of `to_matrices`, for turns well under half a revolution."""
    skew = (rotations - rotations.transpose(-1, -2)) / 2
    sine = torch.stack([skew[..., 2, 1], skew[..., 0, 2], skew[..., 1, 0]], dim=-1)
    cosine = (rotations.diagonal(dim1=-2, dim2=-1).sum(dim=-1, keepdim=True) - 1) / 2
    return sine / (torch.atan2(sine.norm(dim=-1, keepdim=True), cosine) / torch.pi).sinc()
