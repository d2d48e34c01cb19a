"""Retrieval from the disassembly library by the cosine similarity of sentence embeddings."""

from collections.abc import Sequence

import torch

from leap_core.pretrained import load_pretrained
from primitive_assembler.library import Entry
from primitive_assembler.library_examples import Example, examples_in

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 64


class LibrarySearch:
    """Ranks a library's examples by how nearly they mean what a step does."""

    def __init__(self, entries: Sequence[Entry], encoder: str = DEFAULT_ENCODER) -> None:
        from transformers import AutoModel, AutoTokenizer

        self._encoder = load_pretrained(AutoModel, encoder)
        self._tokenizer = load_pretrained(AutoTokenizer, encoder)
        self._examples = list(dict.fromkeys(e for entry in entries for e in examples_in(entry)))
        texts = [example.text for example in self._examples]
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        self._embeddings = torch.cat([self._embed(batch) for batch in batches])

    def ranked(self, steps: Sequence[str]) -> list[list[Example]]:
        """For each step, all the examples, the most similar first."""
        similarity = self._embed(steps) @ self._embeddings.T
        rankings = similarity.argsort(descending=True, stable=True).tolist()
        return [[self._examples[index] for index in ranking] for ranking in rankings]

    @torch.no_grad()
    def _embed(self, sentences: Sequence[str]) -> torch.Tensor:
        inputs = self._tokenizer(
            list(sentences), return_tensors="pt", truncation=True, padding=True
        )
        words = self._encoder(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        return torch.nn.functional.normalize(words.sum(dim=1))
