"""Training batches for the image policy, and its loss."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from leap_core.primitives import Kind
from leap_training.batches import RECOVERY, Targets, join_episodes
from leap_training.parallax import Parallax
from leap_training.point_lessons import waypoint_loss
from vla_executor.image_network import (
    HORIZON,
    ImageInputs,
    ImageOutputs,
    is_carrying,
    subject,
    turned,
)
from vla_executor.image_policy import HOLDING, PEAK_FORCE
from vla_executor.network import is_among

_BATCHES_A_DRAW = 16
_MOST_COMMITTED = 4
_STRAY = (0.016, 0.016, 0.012, 0.04, 0.04, 0.04)  # m and rad
_STRAY_YAW = 0.2  # rad
_ELSEWHERE = (0.03, 0.03, 0.0)  # m, of the whole scene
_MISSED = (0.014, 0.014, 0.0)  # m, of the hand alone
_CREEP = 0.003  # m a waypoint


class ImageTargets(NamedTuple):
    moves: Tensor
    closing: Tensor
    key: Tensor


def image_loss(outputs: ImageOutputs, wanted: ImageTargets) -> Tensor:
    """Of each sample: the motion's, and the key pose's in centimetres and tenths of a radian."""
    motion = waypoint_loss(
        (outputs.moves[..., :3], outputs.moves[..., 3:], outputs.closing),
        Targets(wanted.moves[..., :3], wanted.moves[..., 3:], wanted.closing),
    )
    rough, fine = (outputs.rough - wanted.key[:, :3]).abs(), (outputs.key - wanted.key).abs()
    return motion + ((rough + fine[:, :3]) / 0.02 + fine[:, 3:] / 0.2).mean(dim=1)


class ImageBatches:
    def __init__(self, episodes: Sequence[dict[str, Tensor]], device: torch.device) -> None:
        self._data, self._first, self._last = join_episodes(episodes, device)
        kinds = self._data["kind"]
        self._key = torch.arange(len(kinds), device=device) + self._data["to_key"]
        self._weights = 1 / torch.bincount(kinds)[kinds]
        key, tool = self._data["action"][self._key, :3], self._data["state"]
        scene, wrist = subject(self._data["shapes"], kinds).unbind(dim=1)
        nearing = self._data["to_key"] > 0
        self._scene = Parallax(scene, key, nearing)
        from_tool = turned(key - tool[:, :3], -tool[:, 3:6])
        self._wrist = Parallax(wrist, from_tool, nearing & is_among(kinds, Kind.GRASP))

    def stream(self, size: int) -> Iterator[tuple[ImageInputs, ImageTargets]]:
        while True:
            inputs, targets = self._draw(_BATCHES_A_DRAW * size)
            for start in range(0, _BATCHES_A_DRAW * size, size):
                part = slice(start, start + size)
                yield (
                    ImageInputs._make(x if x is None else x[part] for x in inputs),
                    ImageTargets._make(x[part] for x in targets),
                )

    def _draw(self, size: int) -> tuple[ImageInputs, ImageTargets]:
        data, device = self._data, self._weights.device

        def normal(*scales: float) -> Tensor:
            return torch.randn(size, len(scales), device=device) * self._weights.new_tensor(scales)

        index = torch.multinomial(self._weights, size, replacement=True)
        state, contact, key_frame = data["state"][index], data["contact"][index], self._key[index]
        # A live switch comes a little early or late.
        nearby = (index + torch.randint_like(index, -3, 4)).clamp(0, len(self._key) - 1)
        kind = data["kind"][torch.where(self._key[nearby] == key_frame, nearby, index)]
        key = data["action"][key_frame, :6]

        # Until a push is felt to end it creeps on, or the policy would guess the end by eye.
        unfinished = is_among(kind, Kind.PUSH, Kind.PRESS) & (index < key_frame)
        unfinished &= data["contact"][key_frame, PEAK_FORCE] > 0
        before = torch.maximum(key_frame - 6, self._first[index])
        onward = normalize(key[:, :3] - data["action"][before, :3]) * unfinished[:, None]
        steps = torch.arange(_MOST_COMMITTED + HORIZON, device=device)
        last = torch.where(unfinished, key_frame - 1, self._last[index])[:, None]
        path = data["action"][torch.minimum(index[:, None] + steps, last)]
        beyond = (index[:, None] + steps - last).clamp(min=0)
        path[..., :3] += _CREEP * beyond[..., None] * onward[:, None]
        path = torch.cat([data["anchor"][index, None], path], dim=1)
        count = (torch.rand(size, device=device) ** 1.5 * (_MOST_COMMITTED + 1)).long()
        rows = torch.arange(size, device=device)
        anchor, ahead = path[rows, count], path[rows[:, None], count[:, None] + steps[:HORIZON] + 1]

        # A hand that is about to close or let go is never far off course.
        changing = (ahead[:, :2, 6] != anchor[:, 6:]).any(dim=1)
        gripping = is_among(kind, Kind.GRASP) & (anchor[:, 6] > 0) & (contact[:, HOLDING] == 0)
        scale = 1.6 * torch.rand(size, 1, device=device) ** 1.5
        scale *= torch.where(changing | gripping, 0.15, 1.0)[:, None]
        stray = scale * normal(*_STRAY)
        # Near half a turn, yaw swings the rotation vector itself by half as much.
        swing = scale * normal(0.0, 0.0, _STRAY_YAW / 2)
        stray[:, 3:] += turned(anchor[:, 3:6], swing) - anchor[:, 3:6]
        near = onward * ((key - anchor[:, :6])[:, :3].norm(dim=1, keepdim=True) < 0.05)
        stray[:, :3] -= near * (near * stray[:, :3]).sum(dim=1, keepdim=True)
        anchor[:, :6] += stray
        left = (RECOVERY ** (steps[:HORIZON] + 1))[None, :, None]
        moves = ahead[..., :6] + left * stray[:, None] - anchor[:, None, :6]
        told = key + normal(0.0015, 0.0015, 0.0015, 0.02, 0.02, 0.02)
        told[:, :3] += onward * normal(0.012)

        shapes = data["shapes"][index]
        scene, wrist = subject(shapes, kind).unbind(dim=1)
        if self._wrist.fitted:
            missed, back = normal(*_MISSED) * (index < key_frame)[:, None], -state[:, 3:6]
            from_tool = turned(key[:, :3] - state[:, :3], back)
            wrist = self._wrist.moved(wrist, from_tool, turned(-missed, back))
            state[:, :3] += missed
        if self._scene.fitted:
            elsewhere = normal(*_ELSEWHERE)
            scene = self._scene.moved(scene, key[:, :3], elsewhere)
            for pose in (state, anchor, key, told):
                pose[:, :3] += elsewhere
        shapes[rows, :, is_carrying(kind).long()] = torch.stack([scene, wrist], dim=1)
        shapes[..., 1:] += 0.003 * torch.randn_like(shapes[..., 1:])
        contact[:, :4] += normal(0.7, 0.7, 0.7, 1.0)
        inputs = ImageInputs(kind, shapes, state, contact, anchor, told)
        return inputs, ImageTargets(moves, ahead[..., 6], key)
