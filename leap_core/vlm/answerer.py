"""Greedy decoding that can only produce text which matches a grammar."""

import copy
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import llguidance.hf
import numpy as np
import torch
from llguidance import LLMatcher
from peft import PeftModel
from safetensors import SafetensorError
from transformers import DynamicCache

from leap_core.arrays import Rgb
from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.vlm.backend import Question, VlmSettings
from leap_core.vlm.model import (
    SHIPPED_ADAPTER,
    SmolVlm,
)

MAX_ANSWER_TOKENS = 160


class Answerer:
    """A model with its adapter, answering questions about an image."""

    def __init__(self, settings: VlmSettings) -> None:
        adapter = Path(settings.adapter or SHIPPED_ADAPTER)
        # Without this file PEFT would turn to the hub, or to a pickle.
        if not (adapter / "adapter_model.safetensors").is_file():
            raise InputError(f"{adapter} is not a folder with an adapter_model.safetensors")
        self._vlm = SmolVlm(settings.model, settings.image_size)
        try:
            PeftModel.from_pretrained(self._vlm.decoder, adapter).merge_and_unload()
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            reason = str(error)[:300]
            raise InputError(f"{adapter} is no adapter for {settings.model}: {reason}") from error
        self._vocabulary = llguidance.hf.from_tokenizer(
            self._vlm.tokenizer, eos_token=self._vlm.end_token, slices=[]
        )
        self._read_context = lru_cache(maxsize=8)(self._context_cache)

    def answer(self, questions: Sequence[Question], image: Rgb) -> list[str]:
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise TaskError(
                FailureCode.PLANNING_FAILED,
                f"The planner needs an 8-bit RGB image, not {image.dtype} of shape {image.shape}.",
            )
        seen = self._vlm.embed(self._vlm.image_tokens, self._vlm.features(image))
        return [self._answer(question, seen, question.pattern) for question in questions]

    def count(self, what: str, image: Rgb) -> int | None:
        return None

    @torch.inference_mode()
    def _answer(self, question: Question, seen: torch.Tensor, pattern: str) -> str:
        """Write the answer token by token, among those that keep it within the regex `pattern`."""
        grammar = LLMatcher.grammar_from_regex(f" (?:{pattern})")
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)
        cache = copy.deepcopy(self._read_context(question.context))
        unread = [seen, self._vlm.embed(self._vlm.request_tokens(question.request))]
        written: list[int] = []
        while not matcher.is_stopped() and len(written) < MAX_ANSWER_TOKENS:
            # Tokens that the grammar forces cost no pass of their own.
            tokens = matcher.compute_ff_tokens()
            if not tokens:
                tokens = [self._best_token(self._read(torch.cat(unread), cache), matcher)]
                unread = []
            matcher.consume_tokens(tokens)
            unread.append(self._vlm.embed(tokens))
            written += [token for token in tokens if token != self._vlm.end_token]
        if matcher.is_error() or not matcher.is_stopped():
            reason = matcher.get_error()[:200] or f"it ran past {MAX_ANSWER_TOKENS} tokens"
            raise TaskError(FailureCode.PLANNING_FAILED, f"The plan was not finished: {reason}.")
        return self._vocabulary.decode_str(written).strip()

    def _context_cache(self, context: str) -> DynamicCache:
        cache = DynamicCache()
        self._read(self._vlm.embed(self._vlm.context_tokens(context)), cache)
        return cache

    def _read(self, embeddings: torch.Tensor, cache: DynamicCache) -> torch.Tensor:
        """Extend the cache and return the last hidden state."""
        # By position, because transformers 5 renames the cache's keyword part of the way through.
        output = self._vlm.decoder(None, None, None, cache, embeddings[None], use_cache=True)
        last: torch.Tensor = output.last_hidden_state[0, -1]
        return last

    def _best_token(self, hidden: torch.Tensor, matcher: LLMatcher) -> int:
        """Scoring only the allowed tokens leaves most of the output matrix unread on disk."""
        bits = np.unpackbits(np.frombuffer(matcher.compute_bitmask(), np.uint8), bitorder="little")
        allowed = torch.from_numpy(np.flatnonzero(bits))
        return int(allowed[(self._vlm.network.lm_head.weight[allowed] @ hidden).argmax()])
