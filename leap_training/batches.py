"""Draws training batches from disassembled episodes.

The inputs are points, so a frame can be redrawn exactly as if the hand or the things had stood
elsewhere. That turns flawless demonstrations into lessons in getting back on course.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from leap_core import regions
from leap_core.primitives import Kind
from vla_executor.network import HORIZON, MAX_COMMITTED, POINTS, Inputs

_GRASP, _LIFT, _MOVE, _PLACE, _PUSH = (
    list(Kind).index(kind) for kind in (Kind.GRASP, Kind.LIFT, Kind.MOVE, Kind.PLACE, Kind.PUSH)
)
_BATCHES_A_DRAW = 32
_END_STOP = 8.0  # N
_CREEP = 0.003  # m a waypoint
_RECOVERY = 0.55  # share of an error that is left after each waypoint
_STRAY = (0.016, 0.016, 0.012)  # m
_STRAY_TURN = (0.04, 0.04, 0.14)  # rad


class Targets(NamedTuple):
    offsets: Tensor
    turns: Tensor
    closing: Tensor


def _matrix(turns: Tensor) -> Tensor:
    """Rotation vectors to matrices (Rodrigues), batched on the training device."""
    eye = torch.eye(3, device=turns.device).expand(*turns.shape[:-1], 3, 3)
    cross = torch.linalg.cross(eye, turns[..., None, :].expand_as(eye))
    half_turns = turns.norm(dim=-1)[..., None, None] / torch.pi
    second = 0.5 * (half_turns / 2).sinc().square()
    matrices: Tensor = eye + half_turns.sinc() * cross + second * cross @ cross
    return matrices


def _vector(rotations: Tensor) -> Tensor:
    """The inverse of `_matrix`, for turns well under half a revolution."""
    skew = (rotations - rotations.transpose(-1, -2)) / 2
    sine = torch.stack([skew[..., 2, 1], skew[..., 0, 2], skew[..., 1, 0]], dim=-1)
    cosine = (rotations.diagonal(dim1=-2, dim2=-1).sum(dim=-1, keepdim=True) - 1) / 2
    return sine / (torch.atan2(sine.norm(dim=-1, keepdim=True), cosine) / torch.pi).sinc()


def _mirror(inputs: Inputs, targets: Targets, chosen: Tensor) -> tuple[Inputs, Targets]:
    """Swap left and right in the chosen samples: a grasp's mirror image is as good a grasp."""
    flip = torch.ones(len(chosen), 4, device=chosen.device)
    flip[:, 1] = torch.where(chosen, -1.0, 1.0)
    xyz = flip[:, :3]
    vectors = {name: getattr(inputs, name) * xyz for name in ("reference", "tool", "force")}
    return inputs._replace(
        clouds=inputs.clouds * xyz[:, None, None],
        anchor=inputs.anchor * flip[:, :, None] * flip[:, None],
        **vectors,
    ), targets._replace(
        offsets=targets.offsets * xyz[:, None],
        turns=targets.turns * (xyz * flip[:, 1:2])[:, None],
    )


class Batches:
    def __init__(self, episodes: Sequence[dict[str, Tensor]], device: torch.device) -> None:
        self._data = {k: torch.cat([e[k] for e in episodes]).to(device) for k in episodes[0]}
        lengths = torch.tensor([len(episode["kind"]) for episode in episodes], device=device)
        self._last = torch.repeat_interleave(lengths.cumsum(0) - 1, lengths)
        self._first = torch.repeat_interleave(lengths.cumsum(0) - lengths, lengths)
        kinds = self._data["kind"].long()
        self.kinds = tuple(list(Kind)[index] for index in kinds.unique().tolist())
        self._weights = 1 / torch.bincount(kinds)[kinds]  # every primitive is drawn equally often
        self._disc = torch.tensor(regions.disc(torch.zeros(3).numpy(), count=POINTS)).to(
            self._weights
        )

    def stream(self, size: int) -> Iterator[tuple[Inputs, Targets]]:
        """Draws many batches at once: on a GPU, a draw's cost is in its number of operations."""
        while True:
            inputs, targets = self._draw(_BATCHES_A_DRAW * size)
            for start in range(0, _BATCHES_A_DRAW * size, size):
                part = slice(start, start + size)
                yield Inputs(*(x[part] for x in inputs)), Targets(*(x[part] for x in targets))

    def _draw(self, size: int) -> tuple[Inputs, Targets]:
        device = self._weights.device

        def chance(probability: float) -> Tensor:
            return torch.rand(size, device=device) < probability

        def normal(*scales: float) -> Tensor:
            return torch.randn(size, len(scales), device=device) * self._disc.new_tensor(scales)

        index = torch.multinomial(self._weights, size, replacement=True)
        now = {name: values[index] for name, values in self._data.items()}
        count = (torch.rand(size, device=device) ** 2 * (MAX_COMMITTED + 1)).long()
        steps = torch.arange(MAX_COMMITTED + HORIZON, device=device)
        future = torch.minimum(index[:, None] + steps, self._last[index, None])
        path = torch.cat([now["reference"][:, None], self._path(index, future)], dim=1)
        grips = torch.cat([now["gripper"][:, 1:2], self._data["closing"][future]], dim=1)
        rows, ahead = torch.arange(size, device=device), count[:, None] + steps[:HORIZON] + 1
        anchor, last_closing = path[rows, count], grips[rows, count]
        closings = (grips[:, 1:] * (steps < count[:, None])).sum(dim=1)
        waypoints, closing = path[rows[:, None], ahead], grips[rows[:, None], ahead]
        kind, holding = self._blur_kinds(index, chance), now["gripper"][:, 2] > 0

        # A hand that is about to close, let go or press is never far off course.
        changing = (closing[:, :2] != last_closing[:, None]).any(dim=1) & (kind != _PUSH)
        gripping = (kind == _GRASP) & (last_closing > 0) & ~holding
        pressing = (kind == _PUSH) & (now["object_shift"].norm(dim=1) > 0.01)
        scale = 1.6 * torch.rand(size, 1, device=device) ** 1.5
        scale = (
            scale * torch.where(changing | gripping, 0.15, torch.where(pressing, 0.4, 1.0))[:, None]
        )
        stray, stray_turn = scale * normal(*_STRAY), scale * normal(*_STRAY_TURN)
        stray_turn[:, 2] *= torch.where((kind == _GRASP) & ~holding, 2.0, 1.0)
        drift = stray + (count[:, None] > 0) * 0.4 * scale * normal(*_STRAY)
        anchor[:, :3, 3] += stray
        anchor[:, :3, :3] = _matrix(stray_turn) @ anchor[:, :3, :3]
        left = (_RECOVERY ** (steps[:HORIZON] + 1))[None, :, None]
        rotations = _matrix(left * stray_turn[:, None]) @ waypoints[..., :3, :3]
        targets = Targets(
            waypoints[..., :3, 3] + left * stray[:, None] - anchor[:, None, :3, 3],
            _vector(rotations @ anchor[:, None, :3, :3].transpose(-1, -2)),
            closing,
        )

        clouds = now["clouds"] + 0.001 * torch.randn_like(now["clouds"])
        clouds[:, 0] += (holding[:, None] * (drift + normal(0.002, 0.002, 0.002)))[:, None]
        clouds[:, 1] = torch.where(
            chance(0.1)[:, None, None], self._virtual(clouds[:, 1]), clouds[:, 1]
        )
        # After a push or a missed grasp, a grasp begins with the fingers shut on nothing.
        shut = (kind == _GRASP) & (closing[:, :4].sum(dim=1) + closings == 0) & chance(0.12)
        reopening = shut & (count > 0) & chance(0.7)
        gripper = now["gripper"]
        gripper[:, 0] *= torch.where(shut, torch.rand(size, device=device).pow(2), 1.0)
        gripper[:, 1] = torch.where(shut, chance(0.5).float(), gripper[:, 1])
        last_closing = torch.where(shut & ~reopening, gripper[:, 1], last_closing)
        closings = torch.where(shut, last_closing * count, closings)
        # The height of a place says nothing about how to reach it.
        lifted = ((kind == _PLACE) & chance(0.5))[:, None] * normal(0.0, 0.0, 0.06)
        anchor[:, :3, 3] += lifted
        inputs = Inputs(
            kind=kind,
            clouds=clouds + lifted[:, None, None],
            has_target=now["has_target"] * ~((kind == _GRASP) & chance(0.5)),
            anchor=anchor,
            reference=now["reference"][:, :3, 3] + drift + lifted,
            tool=now["tool"] + drift + lifted + normal(0.002, 0.002, 0.002),
            force=now["force"] + normal(0.7, 0.7, 0.7),
            peak_force=now["peak_force"] + normal(1.0)[:, 0],
            object_shift=now["object_shift"] + normal(0.003, 0.003, 0.003),
            gripper=gripper,
            committed=torch.stack([count.float(), closings, last_closing], dim=1),
        )
        return _mirror(inputs, targets, (kind == _GRASP) & chance(0.5))

    def _path(self, index: Tensor, future: Tensor) -> Tensor:
        """The waypoints ahead. Until a push is felt to end, they creep on instead of withdrawing.

        Otherwise the policy would guess the end from the distance, and sometimes stop short.
        """
        waypoints = self._data["waypoint"]
        felt = self._data["peak_force"] > _END_STOP
        unfinished = (self._data["kind"][index] == _PUSH) & ~felt[index]
        beyond = (felt[future] & unfinished[:, None]).cumsum(dim=1)
        held = torch.where(
            beyond > 0, future[:, :1] + (beyond == 0).sum(1, keepdim=True) - 1, future
        )
        path = waypoints[held]
        onward = torch.nn.functional.normalize(self._data["object_shift"][held], dim=-1)
        path[..., :2, 3] += _CREEP * beyond[..., None] * onward[..., :2]
        return path

    def _blur_kinds(self, index: Tensor, chance: Callable[[float], Tensor]) -> Tensor:
        """A live switch comes a little early or late, and lift and move are one motion."""
        nearby = index + torch.randint_like(index, -3, 3) * chance(0.3)
        kind = self._data["kind"][nearby.clamp(self._first[index], self._last[index])].long()
        if Kind.LIFT in self.kinds and Kind.MOVE in self.kinds:
            either = torch.where(chance(0.5), _LIFT, _MOVE)
            kind = torch.where((kind == _LIFT) | (kind == _MOVE), either, kind)
        return kind

    def _virtual(self, clouds: Tensor) -> Tensor:
        """The level disc that a virtual target would be, in the middle of each real one."""
        middle = (clouds.amin(dim=1) + clouds.amax(dim=1)) / 2
        nearest = (clouds - middle[:, None])[..., :2].norm(dim=-1).topk(8, largest=False).indices
        middle[:, 2] = clouds[..., 2].gather(1, nearest).median(dim=1).values
        return middle[:, None] + self._disc
