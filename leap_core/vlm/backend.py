"""What the planners ask of a model, whichever one answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from pydantic import Field, model_validator

from leap_core.arrays import Rgb
from leap_core.files import Strict
from leap_core.vlm.model import DEFAULT_IMAGE_SIZE, DEFAULT_MODEL


class VlmSettings(Strict):
    """What both planners need to know about their model."""

    backend: Literal["small", "chat"] = Field(
        default="small", description="small for SmolVLM2 with its adapter, chat for Qwen3-VL"
    )
    model: str = Field(
        default=DEFAULT_MODEL,
        min_length=1,
        description="The checkpoint's hub name or folder, or its name on the server",
    )
    adapter: str = Field(
        default="", description="Folder of a LoRA adapter; empty gives small the shipped one"
    )
    url: str = Field(
        default="", description="For chat: an OpenAI-compatible server's /v1; empty for in process"
    )
    timeout: float = Field(default=30.0, gt=0, le=600, description="For a chat model's plan, s")
    image_size: int = Field(
        default=DEFAULT_IMAGE_SIZE,
        ge=64,
        le=512,
        multiple_of=64,
        description="Side in pixels at which the model sees the image; as its adapter was trained",
    )

    @model_validator(mode="after")
    def _check_backend(self) -> "VlmSettings":
        if self.backend == "small" and self.url:
            raise ValueError("a url needs backend: chat")
        if self.backend == "chat" and self.model == DEFAULT_MODEL and not self.url:
            raise ValueError("backend: chat needs a model, such as Qwen/Qwen3-VL-2B-Instruct")
        return self


@dataclass(frozen=True)
class Question:
    """A prompt. The image goes between `context`, which many questions share, and `request`."""

    context: str
    request: str
    pattern: str  # a regex for the well-formed answers
    guide: str = ""  # explains the answer's format to a model that was not trained on it
    draft: str = ""  # a guess at the answer, which may save time and never changes it
    is_sound: Callable[[str], bool] = lambda answer: True


class Backend(Protocol):
    """Raises a `TaskError` if the model fails. The planners check every answer themselves."""

    def answer(self, questions: Sequence[Question], image: Rgb) -> list[str]:
        """An answer to each question; one that `is_sound`, if the model can find it."""

    def count(self, what: str, image: Rgb) -> int | None:
        """How many of `what`, such as "cup", the picture shows; None if the model cannot tell."""


def open_backend(settings: VlmSettings) -> Backend:
    if settings.backend == "chat":
        from leap_core.vlm.chat_backend import ChatBackend

        return ChatBackend(settings)
    from leap_core.vlm.answerer import Answerer

    return Answerer(settings)
