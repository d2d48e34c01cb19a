"""Adds a PEFT LoRA adapter to a network's weights. PEFT itself would add a second to each start."""

from pathlib import Path
from typing import Literal

import torch
from pydantic import BaseModel, Field
from safetensors import SafetensorError
from safetensors.torch import load_file

from leap_core.failures import InputError
from leap_core.files import read_yaml

WEIGHTS_FILE = "adapter_model.safetensors"
_PREFIX, _DOWN, _UP = "base_model.model.", ".lora_A.weight", ".lora_B.weight"


class _PlainLora(BaseModel):
    """The keys of PEFT's configuration that decide the sum."""

    peft_type: Literal["LORA"]
    r: int = Field(gt=0)
    lora_alpha: float = Field(allow_inf_nan=False)
    use_rslora: Literal[False] = False
    rank_pattern: dict[str, int] | None = Field(default=None, max_length=0)
    alpha_pattern: dict[str, float] | None = Field(default=None, max_length=0)


@torch.no_grad()
def merge_lora(network: torch.nn.Module, folder: Path) -> None:
    config = read_yaml(folder / "adapter_config.json", _PlainLora)
    try:
        tensors = load_file(folder / WEIGHTS_FILE)
        layers = [name.removesuffix(_DOWN) for name in tensors if name.endswith(_DOWN)]
        if not layers or tensors.keys() != {name + end for name in layers for end in (_DOWN, _UP)}:
            raise ValueError("it holds something other than pairs of LoRA matrices")
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("it holds weights that are not finite")
        for name in layers:
            weight = network.get_parameter(f"{name.removeprefix(_PREFIX)}.weight")
            up, down = tensors[name + _UP].to(weight), tensors[name + _DOWN].to(weight)
            weight.addmm_(up, down, alpha=config.lora_alpha / config.r)
    except (OSError, ValueError, AttributeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{folder} is no adapter for this model: {str(error)[:300]}") from error
