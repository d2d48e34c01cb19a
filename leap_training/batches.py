"""Draws training batches from disassembled episodes.

The inputs are points, so a frame can be redrawn exactly as if the hand or the things had stood
elsewhere. That turns flawless demonstrations into lessons in getting back on course.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from leap_core import regions
from leap_core.primitives import CARRIES, Kind
from leap_core.progress import END_STOP
from leap_training import detours
from leap_training.expert import CREEP
from leap_training.rotations import to_matrices, to_vectors
from vla_executor.network import HORIZON, MAX_COMMITTED, POINTS, Inputs, is_among

_SEIZING = Kind.GRASP, Kind.PULL, Kind.ROTATE
_PRESSING = Kind.PUSH, Kind.PRESS
_GUIDED = Kind.TWIST, Kind.PULL, Kind.ROTATE  # what the hand holds decides its path
_CARRYING = Kind.GRASP, Kind.LIFT, Kind.MOVE, Kind.PLACE, Kind.INSERT
_SAMPLES_A_DRAW = {"cpu": 2048, "cuda": 32768}
RECOVERY = 0.55  # share of an error that is left after each waypoint
_YIELD = 0.0005  # m for each N with which a gripped handle pushes the hand aside
_STRAY = (0.016, 0.016, 0.012)  # m
_STRAY_TURN = (0.04, 0.04, 0.14)  # rad


class Targets(NamedTuple):
    offsets: Tensor
    turns: Tensor
    closing: Tensor


def _mirror(inputs: Inputs, targets: Targets, chosen: Tensor) -> tuple[Inputs, Targets]:
    """Swap left and right in the chosen samples: a grasp's mirror image is as good a grasp."""
    flip = torch.ones(len(chosen), 4, device=chosen.device)
    flip[:, 1] = torch.where(chosen, -1.0, 1.0)
    xyz = flip[:, :3]
    vectors = {name: getattr(inputs, name) * xyz for name in ("tool", "force")}
    both = flip[:, :, None] * flip[:, None]
    return inputs._replace(
        clouds=inputs.clouds * xyz[:, None, None],
        anchor=inputs.anchor * both,
        reference=inputs.reference * both,
        **vectors,
    ), targets._replace(
        offsets=targets.offsets * xyz[:, None],
        turns=targets.turns * (xyz * flip[:, 1:2])[:, None],
    )


def _detour(
    anchor: Tensor,
    targets: Targets,
    kind: Tensor,
    purpose: Tensor,
    clouds: Tensor,
    now: dict[str, Tensor],
    closing: Tensor,
) -> Tensor:
    """How far some hands are moved, to where no demonstration has one. Redraws `targets`."""
    holding, (thing, place) = now["gripper"][:, 2] > 0, clouds.unbind(dim=1)
    luck, share, other = torch.rand(3, len(kind), device=kind.device)
    away, top = detours.distance_to(thing, anchor), detours.top_of(thing)
    reaching = is_among(kind, Kind.GRASP) & ~holding & ~closing
    leaving = is_among(kind, Kind.PUSH, Kind.PULL) & (away > 0.3)
    sinking = is_among(kind, *CARRIES) & holding & (now["has_target"] > 0) & (purpose == 0)
    sinking &= detours.distance_to(place, anchor) < 0.3
    moved = torch.zeros_like(anchor)
    slid = reaching & (away < 0.05) & (luck < 0.25)  # from under the hand
    moved[:, :2] = slid[:, None] * 0.15 * share[:, None] ** 2 * _directions(other)
    cornered = leaving & (luck < 0.5) & (away * (1 + share) > 0.45)
    moved[:, :2] += cornered[:, None] * (anchor - thing.mean(dim=1))[:, :2] * share[:, None]
    moved[:, 2] += cornered * (0.1 + 0.2 * other - anchor[:, 2])
    moved[:, 2] += (sinking & (luck < 0.2)) * 0.2 * share
    start, way = anchor + moved, anchor[:, None] + targets.offsets
    away = detours.distance_to(thing, start)
    low = reaching & (away > 0.025) & (start[:, 2] < top + 0.1)
    moved *= (low | ~slid)[:, None]
    leaving &= cornered | (away > 0.45)
    way[low], targets.closing[low] = detours.rise_first(start[low], thing[low]), 0
    way[leaving] = detours.leave_low(start[leaving], thing[leaving])
    way[sinking] = detours.sink_early(start[sinking], way[sinking], place[sinking])
    targets.offsets[:] = way - (anchor + moved)[:, None]
    return moved


def _directions(turns: Tensor) -> Tensor:
    return torch.stack([(torch.pi * 2 * turns).cos(), (torch.pi * 2 * turns).sin()], dim=1)


def join_episodes(
    episodes: Sequence[dict[str, Tensor]], device: torch.device
) -> tuple[dict[str, Tensor], Tensor, Tensor]:
    """All their frames in a row and, for each frame, its episode's first and last."""
    data = {k: torch.cat([e[k] for e in episodes]).to(device) for k in episodes[0]}
    lengths = torch.tensor([len(episode["kind"]) for episode in episodes], device=device)
    ends = lengths.cumsum(0)
    return data, (ends - lengths).repeat_interleave(lengths), (ends - 1).repeat_interleave(lengths)


class Batches:
    def __init__(self, episodes: Sequence[dict[str, Tensor]], device: torch.device) -> None:
        self._data, self._first, self._last = join_episodes(episodes, device)
        kinds = self._data["kind"].long()
        self.kinds = tuple(list(Kind)[index] for index in kinds.unique().tolist())
        usable = ~self._unexplained_regrasps()
        # Every primitive is drawn equally often.
        self._weights = usable / torch.bincount(kinds, usable.float())[kinds].clamp(min=1)
        self._disc = torch.tensor(regions.disc(torch.zeros(3).numpy(), count=POINTS)).to(
            self._weights
        )

    def _unexplained_regrasps(self) -> Tensor:
        """Frames around a given-up grip in which the object still seems to be between the fingers.

        They would teach the policy to give up good grips too.
        """
        data, clouds = self._data, self._data["clouds"][:, 0]
        grasping = is_among(data["kind"].long(), Kind.GRASP)
        gives_up = (
            grasping & (data["gripper"][:, 1] > data["closing"]) & (data["gripper"][:, 0] > 0.03)
        )
        around = torch.nn.functional.max_pool1d(gives_up[None].float(), 13, 1, 6)[0] > 0
        middle = (clouds.amin(dim=1) + clouds.amax(dim=1)) / 2
        centred: Tensor = (middle - data["tool"])[:, :2].norm(dim=1) < 0.02
        return around & grasping & centred

    def stream(self, size: int) -> Iterator[tuple[Inputs, Targets]]:
        """Draws many batches at once: on a GPU, a draw's cost is in its number of operations."""
        total = size * max(1, _SAMPLES_A_DRAW.get(self._weights.device.type, 0) // size)
        while True:
            inputs, targets = self._draw(torch.multinomial(self._weights, total, replacement=True))
            for start in range(0, total, size):
                part = slice(start, start + size)
                yield Inputs(*(x[part] for x in inputs)), Targets(*(x[part] for x in targets))

    def _draw(self, index: Tensor) -> tuple[Inputs, Targets]:
        """A lesson from each of these frames."""
        size, device = len(index), index.device

        def chance(probability: float) -> Tensor:
            return torch.rand(size, device=device) < probability

        def normal(*scales: float) -> Tensor:
            return torch.randn(size, len(scales), device=device) * self._disc.new_tensor(scales)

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
        kind, purpose = self._blur_kinds(index, chance)
        holding, grasping = now["gripper"][:, 2] > 0, is_among(kind, Kind.GRASP)
        seizing, pushing = is_among(kind, *_SEIZING), is_among(kind, *_PRESSING)

        # A hand that is about to close, let go or press is never far off course.
        changing = (closing[:, :2] != last_closing[:, None]).any(dim=1) & ~pushing
        gripping = seizing & (last_closing > 0) & ~holding
        guided = holding & (is_among(kind, *_GUIDED) | grasping & (purpose > 0))
        onward = waypoints[:, 0, :3, 3] - anchor[:, :3, 3]
        pace, onward = onward.norm(dim=1), torch.nn.functional.normalize(onward)
        pressing = pushing & ((now["object_shift"].norm(dim=1) > 0.01) | (pace < 0.006))
        scale = 1.6 * torch.rand(size, 1, device=device) ** 1.5
        scale *= torch.where(changing | gripping, 0.15, torch.where(pressing, 0.4, 1.0))[:, None]
        scale *= ~guided[:, None]
        stray, stray_turn = scale * normal(*_STRAY), scale * normal(*_STRAY_TURN)
        stray_turn[:, 2] *= torch.where(seizing & ~holding, 2.0, 1.0)
        # Catching up would mean hurrying into the end stop.
        stray -= pressing[:, None] * onward * (stray * onward).sum(dim=1, keepdim=True)
        # In place of the recorded load, which the demonstrator did not yield to.
        load = guided[:, None] * normal(5.0, 5.0, 5.0)
        drift = stray + (count[:, None] > 0) * 0.4 * scale * normal(*_STRAY)
        anchor[:, :3, 3] += stray
        anchor[:, :3, :3] = to_matrices(stray_turn) @ anchor[:, :3, :3]
        left = (RECOVERY ** (steps[:HORIZON] + 1))[None, :, None]
        rotations = to_matrices(left * stray_turn[:, None]) @ waypoints[..., :3, :3]
        correction = left * stray[:, None] + (1 - left) * _YIELD * load[:, None]
        targets = Targets(
            waypoints[..., :3, 3] + correction - anchor[:, None, :3, 3],
            to_vectors(rotations @ anchor[:, None, :3, :3].transpose(-1, -2)),
            closing,
        )

        clouds = self._clouds(
            now["clouds"], chance(0.2) & (purpose == 0) & ~is_among(kind, Kind.INSERT, Kind.TILT)
        )
        clouds[:, 0] += (holding[:, None] * (drift + normal(0.002, 0.002, 0.002)))[:, None]
        moved = _detour(anchor[:, :3, 3], targets, kind, purpose, clouds, now, last_closing > 0)
        anchor[:, :3, 3] += moved
        drift += moved
        clouds[:, 0] += (holding[:, None] * moved)[:, None]
        # After a push or a missed grasp, a grasp begins with the fingers shut on nothing.
        shut = seizing & (closing[:, :4].sum(dim=1) + closings == 0) & ~holding & chance(0.08)
        reopening = shut & (count > 0) & chance(0.7)
        gripper = now["gripper"]
        gripper[:, 0] *= torch.where(shut, torch.rand(size, device=device).pow(2), 1.0)
        gripper[:, 1] = torch.where(shut, chance(0.5).float(), gripper[:, 1])
        last_closing = torch.where(shut & ~reopening, gripper[:, 1], last_closing)
        closings = torch.where(shut, last_closing * count, closings)
        # Fingers that have met on nothing open again and back off.
        missed = gripping & (gripper[:, 1] > 0) & chance(0.15)
        gripper[:, 0] = torch.where(missed, normal(0.004)[:, 0].abs(), gripper[:, 0])
        back = (-0.012 * (steps[:HORIZON] + 1)).clamp(min=-0.05)[:, None] * anchor[:, None, :3, 2]
        targets.offsets[missed], targets.turns[missed], targets.closing[missed] = back[missed], 0, 0
        # The height of a place says nothing about how to reach it.
        lifted = (is_among(kind, Kind.PLACE) & chance(0.5))[:, None] * normal(0.0, 0.0, 0.06)
        lifted += (grasping & ~holding & chance(0.3))[:, None] * normal(0.0, 0.0, 0.02).abs()
        lifted += (grasping & (purpose == 0) & chance(0.1))[:, None] * normal(0.0, 0.0, 0.12).abs()
        anchor[:, :3, 3] += lifted
        reference = now["reference"]
        reference[:, :3, 3] += drift + lifted
        reference[:, :3, :3] = to_matrices(stray_turn) @ reference[:, :3, :3]
        inputs = Inputs(
            kind=kind,
            purpose=purpose,
            clouds=clouds + lifted[:, None, None],
            has_target=now["has_target"] * ~(grasping & chance(0.5)),
            anchor=anchor,
            reference=reference,
            tool=now["tool"] + drift + lifted + normal(0.002, 0.002, 0.002),
            force=now["force"] * ~guided[:, None] + normal(0.7, 0.7, 0.7) + load,
            progress=now["progress"] + normal(1.0, 0.002, 0.02, 0.02),
            object_shift=now["object_shift"] + normal(0.003, 0.003, 0.003),
            gripper=gripper,
            committed=torch.stack([count.float(), closings, last_closing], dim=1),
        )
        return _mirror(inputs, targets, grasping & chance(0.5))

    def _clouds(self, clouds: Tensor, virtual: Tensor) -> Tensor:
        """With noise, and with a disc for the target where `virtual` says."""
        noise = 0.0015 * torch.randn_like(clouds[:64])  # reused, since drawing it is slow
        clouds += noise[torch.arange(len(clouds), device=clouds.device) % len(noise)]
        clouds[virtual, 1] = self._virtual(clouds[virtual, 1])
        return clouds

    def _path(self, index: Tensor, future: Tensor) -> Tensor:
        """The waypoints ahead. Until a push is felt to end, they creep on instead of withdrawing.

        Otherwise the policy would guess the end from the distance, and sometimes stop short.
        """
        waypoints = self._data["waypoint"]
        kind, felt = self._data["kind"][index].long(), self._data["progress"][:, 0] > END_STOP
        unfinished = is_among(kind, *_PRESSING) & ~felt[index]
        beyond = (felt[future] & unfinished[:, None]).cumsum(dim=1)
        held = torch.where(
            beyond > 0, future[:, :1] + (beyond == 0).sum(1, keepdim=True) - 1, future
        )
        path = waypoints[held]
        onward = torch.nn.functional.normalize(self._data["object_shift"][held], dim=-1)
        onward[..., 2] = 0
        onward[is_among(kind, Kind.PRESS)] = onward.new_tensor((0, 0, -1))
        path[..., :3, 3] += CREEP * beyond[..., None] * onward
        return path

    def _blur_kinds(
        self, index: Tensor, chance: Callable[[float], Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Within a carry a live switch comes a little early or late, and lift and move are one."""
        kinds = self._data["kind"].long()
        nearby = index + torch.randint_like(index, -3, 3) * chance(0.3)
        nearby = nearby.clamp(self._first[index], self._last[index])
        carrying = is_among(kinds[index], *_CARRYING) & is_among(kinds[nearby], *_CARRYING)
        nearby = torch.where(carrying, nearby, index)
        kind = kinds[nearby]
        if Kind.LIFT in self.kinds and Kind.MOVE in self.kinds:
            lift, move = (list(Kind).index(kind) for kind in CARRIES)
            either = torch.where(chance(0.5), lift, move)
            kind = torch.where(is_among(kind, *CARRIES), either, kind)
        return kind, self._data["purpose"][nearby].long()

    def _virtual(self, clouds: Tensor) -> Tensor:
        """The level disc that a virtual target would be, in the middle of each real one."""
        middle = (clouds.amin(dim=1) + clouds.amax(dim=1)) / 2
        nearest = (clouds - middle[:, None])[..., :2].norm(dim=-1).topk(8, largest=False).indices
        middle[:, 2] = clouds[..., 2].gather(1, nearest).median(dim=1).values
        return middle[:, None] + self._disc
