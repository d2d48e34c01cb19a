"""Asks a chat model about text and pictures, through an OpenAI-compatible server or in process."""

import base64
import io
import os
import re
from collections.abc import Sequence
from typing import Any, Protocol

from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from leap_core.arrays import Rgb
from leap_core.failures import InputError
from leap_core.web import JsonEndpoint, ServerError

API_KEY_VARIABLE = "LEAP_API_KEY"
MAX_TOKENS = 256

Part = str | Rgb


class CutShort(ServerError):
    """The reply reached its token limit. `text` is what there is of it."""

    def __init__(self, source: str, max_tokens: int, text: str) -> None:
        super().__init__(f"{source} did not finish within {max_tokens} tokens: {text[:200]!r}")
        self.text = text


class Chat(Protocol):
    def ask(
        self,
        parts: Sequence[Part],
        schema: dict[str, Any] | None = None,
        max_tokens: int = MAX_TOKENS,
        timeout: float | None = None,
    ) -> str:
        """The greedy reply to one user turn, or a `ServerError`.

        Servers may ignore the JSON `schema`, so the caller must validate the reply. `timeout`
        replaces the one that the chat was opened with.
        """


def open_chat(model: str, url: str, timeout: float, adapter: str = "") -> Chat:
    """The `model` of the server at `url` or, without a URL, that checkpoint in this process."""
    if not url:
        from leap_core.local_chat import LocalChat  # a server's client needs no torch

        return LocalChat(model, timeout, adapter)
    if adapter:
        raise InputError("a server loads its own adapters: give the adapter's name as the model")
    return ServerChat(url, model, timeout)


class _Message(BaseModel):
    content: str | None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class ServerChat:
    def __init__(self, url: str, model: str, timeout: float) -> None:
        self._model = model
        self._timeout = timeout
        key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):  # the HTTP library's error would quote it
            raise InputError(f"{API_KEY_VARIABLE} has characters that no key has")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._endpoint = JsonEndpoint(url.rstrip("/") + "/chat/completions", headers)

    def ask(
        self,
        parts: Sequence[Part],
        schema: dict[str, Any] | None = None,
        max_tokens: int = MAX_TOKENS,
        timeout: float | None = None,
    ) -> str:
        texts = [part for part in parts if isinstance(part, str)]
        # Servers of text-only models, such as DeepSeek's, take no list of parts.
        content = "\n".join(texts) if len(texts) == len(parts) else [_encode(p) for p in parts]
        request: dict[str, Any] = {
            "model": self._model,
            "messages": [{"role": "user", "content": content}],
            "temperature": 0,
            "max_tokens": max_tokens,
        }
        if schema is not None:
            named = {"name": "answer", "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": named}
        url = self._endpoint.url
        body = self._endpoint.post(request, self._timeout if timeout is None else timeout)
        try:
            choice = _Completion.model_validate_json(body).choices[0]
        except ValidationError as error:
            raise ServerError(f"{url} sent no chat completion: {body[:200]!r}") from error
        text = choice.message.content or ""
        if choice.finish_reason == "length":
            raise CutShort(url, max_tokens, text)
        return text


def _encode(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    png = io.BytesIO()
    Image.fromarray(part).save(png, "PNG", compress_level=1)
    url = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def unfenced(reply: str) -> str:
    """Models often put JSON in a Markdown fence."""
    return re.sub(r"^\s*```(json)?|```\s*$", "", reply)
