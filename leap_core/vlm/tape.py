"""One key-value cache for several answers at once, each of which attends only to its own slots."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import DynamicCache

Keys = list[tuple[torch.Tensor, torch.Tensor]]  # each layer's keys and values


class Tape:
    """It only grows. A wrong guess is undone, and an answer forked, by a list of slots."""

    def __init__(self, decoder: Any) -> None:
        self._decoder = decoder
        self._cache = DynamicCache()
        self._length = 0

    @property
    def keys(self) -> Keys:
        layers: list[Any] = self._cache.layers
        return [(layer.keys, layer.values) for layer in layers]

    def paste(self, keys: Keys) -> list[int]:
        """Append what another tape has read, and return its slots."""
        for layer, (key, value) in enumerate(keys):
            self._cache.update(key, value, layer)
        start, self._length = self._length, self._length + keys[0][0].shape[-2]
        return list(range(start, self._length))

    def read(
        self, texts: Sequence[tuple[list[int], torch.Tensor]]
    ) -> list[tuple[list[int], torch.Tensor]]:
        """In one pass, continue each list of slots with its embeddings.

        Returns, for each, the new slots and their hidden states.
        """
        sizes = [len(embeddings) for _, embeddings in texts]
        visible = torch.zeros(sum(sizes), self._length + sum(sizes), dtype=torch.bool)
        positions: list[int] = []
        slots = []
        for (earlier, _), size in zip(texts, sizes, strict=True):
            rows = visible[len(positions) :][:size]
            rows[:, earlier] = True
            rows[:, self._length :][:, :size] = torch.ones(size, size, dtype=torch.bool).tril()
            positions += range(len(earlier), len(earlier) + size)
            slots.append(list(range(self._length, self._length + size)))
            self._length += size
        inputs = torch.cat([embeddings for _, embeddings in texts])[None]
        # By position, because transformers 5 renames the cache's keyword part of the way through.
        output = self._decoder(
            None,
            visible[None, None],
            torch.tensor([positions]),
            self._cache,
            inputs,
            use_cache=True,
        )
        return list(zip(slots, output.last_hidden_state[0].split(sizes), strict=True))
