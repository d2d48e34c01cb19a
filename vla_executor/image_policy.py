"""The small policy for data without depth, as a model in this process."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from leap_core.arrays import Floats
from leap_core.contract import Contract, policy_failure
from leap_core.failures import InputError
from leap_core.files import Strict
from leap_core.primitives import Kind, canonical_instruction
from leap_core.progress import END_STOP
from leap_core.weights import fill_network, load_weights
from vla_executor.image_network import ImageInputs, ImageNetwork
from vla_executor.tints import LEVELS, describe_mask, read_masks

CAMERAS = ("scene", "wrist")
PEAK_FORCE, HOLDING = 3, 6  # in the signal `contact`
_KINDS = {canonical_instruction(kind): index for index, kind in enumerate(Kind)}


class ImageHeader(Strict):
    format: Literal["leap_ros image policy"] = "leap_ros image policy"
    version: Literal[1] = 1
    contract: Contract
    instructions: tuple[str, ...]  # of the demonstrations that it learnt from


def image_contract(cell_id: str, rate: float, primitives: tuple[Kind, ...]) -> Contract:
    """The pictures, the sentence and the state are those of `export_openpi`."""
    return Contract(
        cell_id=cell_id,
        space="cartesian",
        rate=rate,
        gripper="1 closes",
        cameras=("scene", "wrist"),
        inputs={
            "scene": "scene",
            "wrist": "wrist",
            "prompt": "prompt",
            "state": "pose_opening",
            "contact": "contact",
            "anchor": "anchor",
        },
        primitives=primitives,
    )


def read_request(request: Mapping[str, Any], tints: NDArray[np.uint8]) -> dict[str, Tensor]:
    """One sample of `ImageInputs`. `tints` has a table for each camera."""
    if request["prompt"] not in _KINDS:
        raise policy_failure("knows only the primitives' canonical sentences")
    shapes = [
        [describe_mask(mask) for mask in read_masks(request[camera], table)]
        for camera, table in zip(CAMERAS, tints, strict=True)
    ]
    values = {name: request[name] for name in ("state", "contact", "anchor")}
    values |= {"kind": _KINDS[request["prompt"]], "shapes": np.array(shapes)}
    return {name: torch.tensor(value) for name, value in values.items()}


class ImagePolicy:
    def __init__(self, path: Path) -> None:
        tensors, self.header = load_weights(path, ImageHeader)
        self.contract = self.header.contract
        self._network = ImageNetwork().eval()
        try:
            self._tints = tensors.pop("tints").view(len(CAMERAS), LEVELS**3).numpy()
        except (RuntimeError, KeyError) as error:
            raise InputError(f"{path} holds another network: {error}") from error
        fill_network(self._network, tensors, path)

    def open(self, timeout: float = 0.0) -> Mapping[str, Any]:
        return {"contract": self.contract.model_dump(mode="json")}

    @torch.inference_mode()
    def infer(self, request: Mapping[str, Any], timeout: float = 0.0) -> Floats:
        """The absolute actions that follow the committed ones."""
        sample = read_request(request, self._tints)
        # Told of half an end stop, the network would neither push on nor withdraw.
        sample["contact"][PEAK_FORCE] *= sample["contact"][PEAK_FORCE] > END_STOP
        outputs = self._network(ImageInputs(**{k: value[None] for k, value in sample.items()}))
        poses = sample["anchor"][:6] + outputs.moves[0]
        return np.column_stack([poses.double().numpy(), outputs.closing[0].numpy() > 0])

    def close(self) -> None:
        pass
