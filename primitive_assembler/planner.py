"""PrimitiveVLA's planner: each step, shown with its nearest library examples, gives primitives."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from leap_core.arrays import Rgb
from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Primitive
from leap_core.vlm.backend import Backend, VlmSettings, open_backend
from leap_core.vlm.text import MAX_STEPS, normalise
from primitive_assembler.library import SHIPPED_LIBRARY, load_library
from primitive_assembler.library_search import DEFAULT_ENCODER, LibrarySearch
from primitive_assembler.planner_language import (
    primitive_question,
    read_primitives,
)


class PlannerSettings(VlmSettings):
    """The primitive planner's parameters."""

    library: str = Field(default="", description="Disassembly library; empty for the shipped one")
    encoder: str = Field(
        default=DEFAULT_ENCODER,
        min_length=1,
        description="Mean-pooled sentence encoder that searches the library: hub name or folder",
    )
    examples: int = Field(default=3, ge=1, le=8, description="Library entries shown with each step")


class PrimitivePlanner:
    """Loads the models and the library once; `plan` is deterministic."""

    def __init__(self, settings: PlannerSettings, backend: Backend | None = None) -> None:
        library = load_library(Path(settings.library or SHIPPED_LIBRARY))
        self._backend = backend or open_backend(settings)
        self._search = LibrarySearch(library, settings.encoder)
        self._example_count = settings.examples

    def plan(self, steps: Sequence[str], image: Rgb) -> list[Primitive]:
        """The primitives of all the steps in order, or a `TaskError` that says why not."""
        if not 1 <= len(steps) <= MAX_STEPS:
            raise TaskError(
                FailureCode.BAD_INSTRUCTION,
                f"The blueprint has {len(steps)} steps; it must have 1 to {MAX_STEPS}.",
            )
        requests = [normalise(step) for step in steps]
        questions = [
            primitive_question(step, self._search.nearest(step, self._example_count))
            for step in requests
        ]
        answers = self._backend.answer(questions, image)
        return read_primitives(list(zip(requests, answers, strict=True)))
