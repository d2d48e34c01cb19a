"""A vision-language checkpoint as a chat model in this process."""

import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import llguidance.hf
import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from PIL import Image
from safetensors import SafetensorError, safe_open
from transformers import AutoModelForImageTextToText, AutoProcessor, LogitsProcessorList

from leap_core import provenance
from leap_core.chat import MAX_TOKENS, CutShort, Part
from leap_core.failures import InputError
from leap_core.pretrained import load_pretrained
from leap_core.web import ServerError


def plain_text(tokenizer: Any, text: str) -> str:
    """Break up what the tokenizer would take for a special token, so that text stays text."""
    spelt = [re.escape(token) for token in tokenizer.get_added_vocab() if token in text]
    return re.sub("|".join(spelt), lambda found: " ".join(found[0]), text) if spelt else text


def encode_turn(processor: Any, parts: Sequence[Part]) -> Any:
    """The model's input up to its reply. Training and inference both call this."""
    content = [
        {"type": "text", "text": plain_text(processor.tokenizer, part)}
        if isinstance(part, str)
        else {"type": "image", "image": Image.fromarray(part)}
        for part in parts
    ]
    return processor.apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )


class LocalChat:
    def __init__(self, model: str, timeout: float, adapter: str = "") -> None:
        self._name = model
        self._timeout = timeout
        # Our training leaves the processor, with its limits on visual tokens, beside the adapter.
        has_processor = bool(adapter) and Path(adapter, "tokenizer_config.json").is_file()
        self._processor = load_pretrained(AutoProcessor, adapter if has_processor else model)
        self._model = load_pretrained(
            AutoModelForImageTextToText,
            model,
            device_map="auto",
            dtype="auto" if torch.cuda.is_available() else torch.float32,
        )
        if adapter:
            _merge_adapter(self._model, Path(adapter), model)
        self._model.eval()
        listed = self._model.generation_config.eos_token_id or []
        self._ends = [self._processor.tokenizer.eos_token_id, *np.atleast_1d(listed).tolist()]

    def ask(
        self,
        parts: Sequence[Part],
        schema: dict[str, Any] | None = None,
        max_tokens: int = MAX_TOKENS,
        timeout: float | None = None,
    ) -> str:
        """The deadline is checked after each token, since a pass cannot be interrupted."""
        timeout = self._timeout if timeout is None else timeout
        deadline = time.monotonic() + timeout
        inputs = encode_turn(self._processor, parts).to(self._model.device)
        asked = inputs["input_ids"].shape[1]
        written = self._model.generate(
            **inputs,
            do_sample=False,
            max_new_tokens=max_tokens,
            max_time=deadline - time.monotonic(),
            eos_token_id=self._ends,
            logits_processor=LogitsProcessorList([self._keep_to(schema, asked)] if schema else []),
        )[0, asked:].tolist()
        text = str(self._processor.decode(written, skip_special_tokens=True))
        if written[-1] in self._ends:
            return text
        if len(written) < max_tokens:
            raise ServerError(f"{self._name} does not answer within {timeout:.3g} s")
        raise CutShort(self._name, max_tokens, text)

    @cached_property
    def _vocabulary(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(self._processor.tokenizer, slices=[])

    def _keep_to(self, schema: dict[str, Any], asked: int) -> Callable[..., torch.Tensor]:
        grammar = LLMatcher.grammar_from_json_schema(schema, {"whitespace_pattern": " ?"})
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)

        def mask(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            if tokens.shape[1] > asked:
                matcher.consume_token(int(tokens[0, -1]))
            bits = np.frombuffer(matcher.compute_bitmask(), np.uint8)
            allowed = np.unpackbits(bits, count=scores.shape[1], bitorder="little")
            return scores.masked_fill(torch.from_numpy(allowed == 0).to(scores.device), -torch.inf)

        return mask


def _merge_adapter(network: Any, adapter: Path, model: str) -> None:
    from peft import PeftModel, get_peft_model_state_dict

    weights = adapter / "adapter_model.safetensors"
    if not weights.is_file():  # without this file PEFT would turn to the hub, or to a pickle
        raise InputError(f"{adapter} is not a folder with an {weights.name}")
    provenance.note(weights)
    try:
        with safe_open(weights, "pt") as file:
            saved = set(file.keys())
        # The small planner's adapter is made for the language model alone.
        decoder_only = any(name.startswith("base_model.model.layers.") for name in saved)
        adapted = PeftModel.from_pretrained(
            network.get_decoder() if decoder_only else network, adapter
        )
        # PEFT only warns when it finds no place for the weights.
        if unused := saved - get_peft_model_state_dict(adapted).keys():
            raise ValueError(f"the model has no {min(unused)}")
        adapted.merge_and_unload()
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{adapter} is no adapter for {model}: {str(error)[:300]}") from error
