"""What the planners ask of a model, whichever one answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic import Field

from leap_core.arrays import Rgb
from leap_core.files import Strict
from leap_core.vlm.model import DEFAULT_IMAGE_SIZE, DEFAULT_MODEL


class VlmSettings(Strict):
    """What both planners need to know about their model."""

    model: str = Field(
        default=DEFAULT_MODEL, min_length=1, description="SmolVLM2 checkpoint: hub name or folder"
    )
    adapter: str = Field(
        default="", description="Folder of a LoRA adapter for that model; empty for the shipped one"
    )
    image_size: int = Field(
        default=DEFAULT_IMAGE_SIZE,
        ge=64,
        le=512,
        multiple_of=64,
        description="Side in pixels at which the model sees the image; as its adapter was trained",
    )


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
    from leap_core.vlm.answerer import Answerer

    return Answerer(settings)
