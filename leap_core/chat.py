"""Asks a vision-language model for JSON, in this process or through an OpenAI-compatible server."""

import base64
import io
import json
import os
from typing import Any, Protocol

import llguidance.hf
import numpy as np
import torch
from llguidance import LLMatcher
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor, LogitsProcessorList

from leap_core.arrays import Rgb
from leap_core.pretrained import load_pretrained
from leap_core.web import JsonEndpoint, ServerError

API_KEY_VARIABLE = "LEAP_API_KEY"
_MAX_TOKENS = 256


class Chat(Protocol):
    def ask(self, prompt: str, image: Rgb, schema: dict[str, Any]) -> str:
        """The reply's text. Servers may ignore the schema, so the caller must validate it."""


class ServerChat:
    def __init__(self, url: str, model: str, timeout: float) -> None:
        self._model = model
        self._timeout = timeout
        key = os.environ.get(API_KEY_VARIABLE)
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._endpoint = JsonEndpoint(url.rstrip("/") + "/chat/completions", headers)

    def ask(self, prompt: str, image: Rgb, schema: dict[str, Any]) -> str:
        png = io.BytesIO()
        Image.fromarray(image).save(png, "PNG", compress_level=1)
        picture = {"url": f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"}
        content = [{"type": "image_url", "image_url": picture}, {"type": "text", "text": prompt}]
        request = {
            "model": self._model,
            "messages": [{"role": "user", "content": content}],
            "temperature": 0,
            "max_tokens": _MAX_TOKENS,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema},
            },
        }
        body = self._endpoint.post(request, self._timeout)
        try:
            return str(json.loads(body)["choices"][0]["message"]["content"])
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise ServerError(
                f"{self._endpoint.url} sent no chat completion: {body[:200]!r}"
            ) from error


class LocalChat:
    def __init__(self, model: str, timeout: float) -> None:
        self._processor = load_pretrained(AutoProcessor, model)
        self._model = load_pretrained(AutoModelForImageTextToText, model, device_map="auto").eval()
        self._vocabulary = llguidance.hf.from_tokenizer(self._processor.tokenizer, slices=[])
        self._timeout = timeout

    def ask(self, prompt: str, image: Rgb, schema: dict[str, Any]) -> str:
        content = [
            {"type": "image", "image": Image.fromarray(image)},
            {"type": "text", "text": prompt},
        ]
        inputs = self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self._model.device)
        asked = inputs["input_ids"].shape[1]
        grammar = LLMatcher.grammar_from_json_schema(schema, {"whitespace_pattern": " ?"})
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)

        def keep_to_schema(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            if tokens.shape[1] > asked:
                matcher.consume_token(int(tokens[0, -1]))
            bits = np.frombuffer(matcher.compute_bitmask(), np.uint8)
            allowed = np.unpackbits(bits, count=scores.shape[1], bitorder="little")
            return scores.masked_fill(torch.from_numpy(allowed == 0).to(scores.device), -torch.inf)

        tokens = self._model.generate(
            **inputs,
            do_sample=False,
            max_new_tokens=_MAX_TOKENS,
            max_time=self._timeout,
            eos_token_id=self._vocabulary.eos_token,
            logits_processor=LogitsProcessorList([keep_to_schema]),
        )
        return str(self._processor.decode(tokens[0, asked:], skip_special_tokens=True))
