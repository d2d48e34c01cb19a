"""The planners' questions, put to a chat model such as Qwen3-VL, in process or on a server."""

import json
import re
import time
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from leap_core.arrays import Rgb
from leap_core.chat import open_chat
from leap_core.failures import FailureCode, TaskError
from leap_core.provenance import without_credentials
from leap_core.vlm.backend import Question, VlmSettings
from leap_core.web import ServerError

_MAX_TOKENS = 512
_MAX_ANSWER_CHARACTERS = 2000


class _Answer(BaseModel):
    answer: str


class _Count(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")
    count: int = Field(ge=0, le=99)


class ChatBackend:
    """A server may ignore the grammar that it is sent, so each reply is checked against it."""

    def __init__(self, settings: VlmSettings) -> None:
        self._chat = open_chat(settings.model, settings.url, settings.timeout, settings.adapter)
        self._name = without_credentials(settings.url) or settings.model
        self._timeout = settings.timeout

    def answer(self, questions: Sequence[Question], image: Rgb) -> list[str]:
        deadline = self.deadline()
        return [self.answer_by(deadline, question, image) for question in questions]

    def count(self, what: str, image: Rgb) -> int | None:
        prompt = (
            f"How many of this does the picture show: {json.dumps(what)}? "
            'Reply with JSON like {"count": 0}.'
        )
        reply = self.ask(self.deadline(), image, prompt, _Count.model_json_schema())
        try:
            return _Count.model_validate_json(_unfenced(reply)).count
        except ValidationError as error:
            raise self.nonsense("count", reply) from error

    def deadline(self) -> float:
        return time.monotonic() + self._timeout

    def answer_by(self, deadline: float, question: Question, image: Rgb) -> str:
        lines = [question.context, question.guide, f"Request: {question.request}"]
        prompt = "\n".join([*filter(None, lines), 'Reply with JSON like {"answer": "..."}.'])
        schema = {
            "type": "object",
            "properties": {"answer": {"type": "string", "pattern": f"^(?:{question.pattern})$"}},
            "required": ["answer"],
            "additionalProperties": False,
        }
        reply = self.ask(deadline, image, prompt, schema)
        if (answer := read_answer(reply, question.pattern)) is None:
            raise self.nonsense("plan", reply)
        return answer

    def ask(
        self, deadline: float, image: Rgb, prompt: str, schema: dict[str, Any] | None = None
    ) -> str:
        """The picture comes first, so that a server can reuse its work between questions."""
        try:
            left = max(0.0, deadline - time.monotonic())
            return self._chat.ask([image, prompt], schema, _MAX_TOKENS, left)
        except ServerError as error:
            raise TaskError(FailureCode.PLANNING_FAILED, f"The model {error}.") from error

    def nonsense(self, wanted: str, reply: str) -> TaskError:
        reason = f"The model {self._name} gave no {wanted}, but {reply[:200]!r}."
        return TaskError(FailureCode.PLANNING_FAILED, reason)


def read_answer(reply: str, pattern: str) -> str | None:
    """The answer in a reply, as JSON or bare, if it matches `pattern`."""
    text = _unfenced(reply)
    try:
        text = _Answer.model_validate_json(text).answer
    except ValidationError:
        text = text.strip('"')
    text = " ".join(text.lower().split()).removesuffix(".")
    return text if len(text) <= _MAX_ANSWER_CHARACTERS and re.fullmatch(pattern, text) else None


def _unfenced(reply: str) -> str:
    return reply.rpartition("</think>")[2].strip().strip("`").removeprefix("json").strip()
