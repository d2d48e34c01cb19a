"""The interface of a policy, and the one that ships."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from leap_core.arrays import Pose
from leap_core.canonical import Canonical
from leap_core.contract import Contract
from leap_core.failures import InputError
from leap_core.files import Strict
from leap_core.geometry import make_pose
from leap_core.primitives import Kind
from leap_core.weights import load_weights
from vla_executor.network import POINTS, Inputs, Network

SHIPPED_POLICY = Path(__file__).with_name("policy.safetensors")


@dataclass(frozen=True, eq=False)
class Actions:
    """Waypoints at the contract's rate, the first one period after the observation."""

    poses: Pose
    gripper_closing: NDArray[np.bool_]


class Policy(Protocol):
    contract: Contract

    def act(self, seen: Canonical, committed: Actions) -> Actions:
        """The actions that follow those committed, which will run while the policy thinks."""


class PolicyHeader(Strict):
    format: Literal["leap_ros policy"] = "leap_ros policy"
    version: Literal[1] = 1
    contract: Contract
    instructions: tuple[str, ...]  # of the demonstrations that it learnt from


class PointPolicy:
    def __init__(self, path: Path = SHIPPED_POLICY) -> None:
        tensors, self.header = load_weights(path, PolicyHeader)
        self.contract = self.header.contract
        self._network = Network().eval()
        try:
            self._network.load_state_dict(tensors)
        except RuntimeError as error:
            raise InputError(f"{path} holds another network: {error}") from error

    @torch.inference_mode()
    def act(self, seen: Canonical, committed: Actions) -> Actions:
        arm, closing = seen.arm, committed.gripper_closing
        anchor = committed.poses[-1] if len(closing) else arm.reference
        values = Inputs(
            kind=torch.tensor(list(Kind).index(seen.kind)),
            clouds=_tensor(
                [(track or seen.object).points[:POINTS] for track in (seen.object, seen.target)]
            ),
            has_target=_tensor(seen.target is not None),
            anchor=_tensor(anchor),
            reference=_tensor(arm.reference[:3, 3]),
            tool=_tensor(arm.tool[:3, 3]),
            force=_tensor(arm.force),
            peak_force=_tensor(seen.progress.peak_force),
            object_shift=_tensor(seen.progress.object_shift),
            gripper=_tensor([arm.gripper_opening, arm.gripper_closing, arm.holding]),
            committed=_tensor([len(closing), closing.sum(), [arm.gripper_closing, *closing][-1]]),
        )
        outputs = self._network(Inputs(*(value[None] for value in values)))
        offsets, turns, logits = (output[0].double().numpy() for output in outputs)
        rotations = Rotation.from_rotvec(turns).as_matrix() @ anchor[:3, :3]
        return Actions(make_pose(anchor[:3, 3] + offsets, rotations), logits > 0)


def _tensor(values: object) -> torch.Tensor:
    return torch.from_numpy(np.array(values, dtype=np.float32))
