"""Retrieval from the disassembly library by the cosine similarity of sentence embeddings."""

from collections.abc import Sequence

import torch
from transformers import AutoModel, AutoTokenizer

from leap_core.pretrained import model_folder
from primitive_assembler.library import Entry

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class LibrarySearch:
    """Finds the entries whose instructions mean most nearly what a step does."""

    def __init__(self, entries: Sequence[Entry], encoder: str = DEFAULT_ENCODER) -> None:
        folder = model_folder(encoder)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._encoder = AutoModel.from_pretrained(folder, use_safetensors=True)
        self._entries = entries
        self._embeddings = torch.stack([self._embed(instruction) for instruction, _ in entries])

    def nearest(self, step: str, count: int = 3) -> list[Entry]:
        """The `count` most similar entries, best first."""
        similarity = self._embeddings @ self._embed(step)
        ranking = similarity.argsort(descending=True, stable=True)
        return [self._entries[index] for index in ranking[:count].tolist()]

    @torch.no_grad()
    def _embed(self, sentence: str) -> torch.Tensor:
        inputs = self._tokenizer(sentence, return_tensors="pt", truncation=True)
        mean = self._encoder(**inputs).last_hidden_state[0].mean(dim=0)
        return torch.nn.functional.normalize(mean, dim=0)
