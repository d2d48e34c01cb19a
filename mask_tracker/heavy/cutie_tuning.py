"""Changes to Cutie's network that leave its function alone and make it quicker."""

from functools import partial
from itertools import pairwise
from typing import Any

import torch
from cutie.utils.tensor_utils import aggregate
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

# Cutie runs these in full precision even under autocast, for stability.
_FULL_PRECISION = (
    "mask_decoder.pred",
    "sensory_update.transform",
    "object_summarizer.feature_pred",
    "object_summarizer.weights_pred",
)


def tune(network: Any, device: torch.device, *, half: bool) -> Any:
    """Changes `network` in place."""
    _fold_batch_norms(network)
    transformer = network.object_transformer
    transformer._get_aux_mask = partial(_blocked, transformer.num_heads, transformer.num_queries)
    for name, module in network.named_modules():
        castable = isinstance(module, nn.Conv2d | nn.Linear | nn.MultiheadAttention)
        if half and castable and not any(part in name for part in _FULL_PRECISION):
            module.half()  # or autocast would convert the weights again on every frame
    return network.to(device, memory_format=torch.channels_last)


def _fold_batch_norms(network: nn.Module) -> None:
    """In Cutie's ResNets each normalisation is declared right after its convolution."""
    for parent in list(network.modules()):
        for (name, layer), (next_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, name, fuse_conv_bn_eval(layer, norm))
                setattr(parent, next_name, nn.Identity())


def _blocked(heads: int, queries: int, logits: Tensor, selector: Tensor) -> Tensor:
    """The pixels that each object query may not read: half read the object, half the rest.

    The stock method indexes by a count that the CPU must wait for, which no CUDA graph can hold.
    """
    odds = aggregate(logits.sigmoid() * selector, dim=1)
    inside = (odds[:, 1:] >= odds.amax(dim=1, keepdim=True)).flatten(2).flatten(0, 1)
    blocked = torch.stack([~inside, inside], dim=1)
    blocked = blocked & ~blocked.all(dim=-1, keepdim=True)
    spread = blocked[:, None, :, None].expand(-1, heads, -1, queries // 2, -1)
    return spread.reshape(-1, queries, inside.shape[-1])
