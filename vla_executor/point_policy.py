"""The small policy that ships, as a model in this process."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from leap_core.arrays import Floats
from leap_core.contract import Contract, policy_failure
from leap_core.files import Strict
from leap_core.weights import fill_network, load_weights
from vla_executor.network import Inputs, Network

SHIPPED_POLICY = Path(__file__).with_name("policy.safetensors")


class PolicyHeader(Strict):
    format: Literal["leap_ros policy"] = "leap_ros policy"
    version: Literal[1] = 1
    contract: Contract
    instructions: tuple[str, ...]  # of the demonstrations that it learnt from


class PointPolicy:
    def __init__(self, path: Path = SHIPPED_POLICY) -> None:
        tensors, self.header = load_weights(path, PolicyHeader)
        self.contract = self.header.contract
        self.network = Network().eval()
        fill_network(self.network, tensors, path)

    def open(self, timeout: float = 0.0) -> Mapping[str, Any]:
        return {"contract": self.contract.model_dump(mode="json")}

    @torch.inference_mode()
    def infer(self, request: Mapping[str, Any], timeout: float = 0.0) -> Floats:
        """The absolute actions that follow the committed ones. The keys are those of `Inputs`."""
        batch = Inputs(*(torch.from_numpy(request[name])[None] for name in Inputs._fields))
        offsets, turns, logits = (output[0].double().numpy() for output in self.network(batch))
        if not np.isfinite(turns).all():  # no rotation can be made of them
            raise policy_failure("sent actions that are not finite")
        anchor = request["anchor"]
        rotations = Rotation.from_rotvec(turns) * Rotation.from_matrix(anchor[:3, :3])
        return np.column_stack([anchor[:3, 3] + offsets, rotations.as_rotvec(), logits > 0])

    def close(self) -> None:
        pass
