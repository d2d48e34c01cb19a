"""Cutie's inference step on buffers of a fixed size, with all cameras in one batch.

It computes what `cutie.inference.InferenceCore` does without long-term memory. As no tensor changes
its shape or its address, memory is bounded and each stage can be replayed as a CUDA graph.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from cutie.utils.tensor_utils import aggregate
from torch import Tensor

_STRIDE = 16  # px a token
_RECENT_FRAMES = 4
_MEMORISE_EVERY = 5  # frames
_TOP_K = 30
_UNUSED_SLOT = -1e30  # similarity


class CutieStep:
    """`images` (cameras×3×H×W, 0 to 1) is the input; `advance` answers with probabilities."""

    def __init__(
        self, network: Any, cameras: int, objects: int, size: tuple[int, int], *, half: bool
    ) -> None:
        self._network, self._half = network, half
        self.shape = cameras, objects, size
        rows, columns = size[0] // _STRIDE, size[1] // _STRIDE
        # An object's first frame is kept for good, and each may join on a frame of its own.
        bank = cameras, objects + _RECENT_FRAMES, rows * columns
        with torch.device(network.device):
            self.images = torch.zeros(cameras, 3, *size).to(memory_format=torch.channels_last)
            self._probabilities = torch.zeros(cameras, objects + 1, *size)
            self._known = torch.zeros(cameras, objects, 1, 1)
            self._sensory = torch.zeros(cameras, objects, network.sensory_dim, rows, columns)
            queries = network.object_transformer.num_queries
            self._summaries = torch.zeros(cameras, objects, 1, queries, network.embed_dim + 1)
            self._keys = torch.zeros(*bank, 2 * network.key_dim + 2)
            dtype = torch.float16 if half else torch.float32
            self._values = torch.zeros(*bank, objects * network.value_dim, dtype=dtype)
            self._cameras = torch.arange(cameras)
            self._slots = torch.zeros(cameras, dtype=torch.long)
        self._stages = [self._prepare(s) for s in (self._encode, self._segment, self._memorise)]
        self.reset()

    def reset(self) -> None:
        for state in (self._probabilities, self._known, self._sensory, self._summaries, self._keys):
            state.zero_()
        self._values.zero_()
        self._keys[..., -1] = _UNUSED_SLOT
        self._kept, self._recent = [0] * len(self.images), [0] * len(self.images)
        self._since_memory: int | None = None

    def advance(self, given: Sequence[Mapping[int, Tensor]]) -> Tensor:
        """Cameras×(background + objects)×H×W, valid until the next call."""
        encode, segment, memorise = self._stages
        encode()
        if self._since_memory is not None:
            segment()
            self._since_memory += 1
        for camera, masks in enumerate(given):
            if masks or self._since_memory is None:
                self._impose(camera, masks)
        if any(given) or self._since_memory in (None, _MEMORISE_EVERY):
            slots = [self._next_slot(camera, bool(masks)) for camera, masks in enumerate(given)]
            self._slots.copy_(torch.tensor(slots))
            memorise()
            self._since_memory = 0
        return self._probabilities

    def _impose(self, camera: int, masks: Mapping[int, Tensor]) -> None:
        objects = self._probabilities[camera, 1:]
        for number, mask in masks.items():
            objects.masked_fill_(mask, 0)
            objects[number] = mask
            self._known[camera, number] = 1
        self._probabilities[camera] = aggregate(objects, dim=0).softmax(dim=0)

    def _next_slot(self, camera: int, for_good: bool) -> int:
        objects = self.shape[1]
        if for_good:
            self._kept[camera] += 1
            return min(self._kept[camera], objects) - 1
        self._recent[camera] += 1
        return objects + self._recent[camera] % _RECENT_FRAMES

    def _encode(self) -> None:
        self._scales, self._features = self._network.encode_image(self.images)
        parts = self._network.transform_key(self._scales[0])
        self._key, self._shrinkage, self._selection = (p.flatten(2).mT.float() for p in parts)

    def _segment(self) -> None:
        network, last = self._network, self._probabilities[:, 1:]
        fused = network.pixel_fusion(self._features, self._read(), self._sensory, last)
        readout, _ = network.readout_query(fused, self._summaries, selector=self._known)
        sensory, _, found = network.segment(
            self._scales, readout, self._sensory, selector=self._known
        )
        self._sensory.copy_(sensory)
        self._probabilities.copy_(found)

    def _read(self) -> Tensor:
        """Each token's blend of the values of its nearest remembered keys.

        The similarity, -shrinkage · Σ selection · (key - remembered)² / √channels, is expanded into
        one matrix product, and only the values that are chosen are read.
        """
        key, selection = self._key, self._selection
        offset = (selection * key.square()).sum(dim=-1, keepdim=True)
        query = torch.cat([2 * selection * key, -selection, -offset, torch.ones_like(offset)], -1)
        with torch.autocast(key.device.type, enabled=False):  # the terms nearly cancel
            similarity = query @ self._keys.flatten(1, 2).mT
        best, where = top_k(similarity, _TOP_K)
        values = self._values.flatten(1, 2)[self._cameras[:, None, None], where]
        blend = best.softmax(dim=-1).unsqueeze(-2).to(values.dtype) @ values
        cameras, objects, _, rows, columns = self._sensory.shape
        return blend.view(cameras, rows, columns, objects, -1).permute(0, 3, 4, 1, 2)

    def _memorise(self) -> None:
        values, sensory, summaries, _ = self._network.encode_mask(
            self.images, self._features, self._sensory, self._probabilities[:, 1:]
        )
        self._sensory.copy_(sensory)
        self._summaries += summaries.unsqueeze(2)
        key, weight = self._key, self._shrinkage / self._key.shape[-1] ** 0.5
        terms = [weight * key, weight * key.square(), weight, torch.zeros_like(weight)]
        self._keys[self._cameras, self._slots] = torch.cat(terms, dim=-1)
        tokens = values.flatten(1, 2).flatten(2).mT
        self._values[self._cameras, self._slots] = tokens.to(self._values.dtype)

    def _prepare(self, stage: Callable[[], None]) -> Callable[[], None]:
        """The stage in the chosen precision; on a GPU, as a graph of its kernels."""
        device = self.images.device

        def run() -> None:
            with torch.autocast(device.type, torch.float16, self._half, cache_enabled=False):
                stage()

        if device.type != "cuda":
            return run
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
        stream.wait_stream(torch.cuda.current_stream(device))
        with torch.cuda.stream(stream):
            run()  # the libraries choose their kernels and allocate on a first call
        # Other threads of the process may be using the GPU meanwhile.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            run()
        graph.replay()
        return graph.replay


def top_k(scores: Tensor, count: int, group: int = 16) -> tuple[Tensor, Tensor]:
    """`topk` of long rows, quicker: the best scores all lie in the groups with the best maxima."""
    groups, remainder = divmod(scores.shape[-1], group)
    if remainder or groups < count:
        best, where = scores.topk(min(count, scores.shape[-1]), sorted=False)
        return best, where
    leaders = scores.unflatten(-1, (group, groups)).amax(dim=-2).topk(count, sorted=False).indices
    members = (leaders[..., None] + groups * torch.arange(group, device=scores.device)).flatten(-2)
    best, where = scores.gather(-1, members).topk(count, sorted=False)
    return best, members.gather(-1, where)
