"""PrimitiveVLA's planner: each step, shown with its nearest library examples, gives primitives."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from leap_core.arrays import Rgb
from leap_core.failures import FailureCode, TaskError
from leap_core.primitives import Primitive
from leap_core.vlm.backend import Backend, VlmSettings, open_backend
from leap_core.vlm.faithfulness import check_gripper
from leap_core.vlm.lexicon import NO_ACT, Act
from leap_core.vlm.steps import Step
from leap_core.vlm.text import MAX_STEPS, normalise
from primitive_assembler.library import SHIPPED_LIBRARY, load_library
from primitive_assembler.library_examples import Example
from primitive_assembler.library_search import DEFAULT_ENCODER, LibrarySearch
from primitive_assembler.planner_language import Choice, primitive_choice, read_choice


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
        texts = [normalise(step) for step in steps]
        choices = [
            _in_own_words(text, ranked) or primitive_choice(text, ranked, self._example_count)
            for text, ranked in zip(texts, self._search.ranked(texts), strict=True)
        ]
        answers = iter(self._answers([c for c in choices if isinstance(c, Choice)], image))
        plan: list[Primitive] = []
        held, grasp_begins = None, 0
        for choice in choices:
            if isinstance(choice, Choice):
                step, primitives = read_choice(choice, next(answers))
            else:
                step, primitives = Step(NO_ACT, choice[0].object), choice
            if held:
                check_gripper([held, step])
                del plan[grasp_begins:]  # what follows brings its own grasp of the same object
            held, grasp_begins = step if step.act is Act.TAKE else None, len(plan)
            plan += primitives
        return plan

    def _answers(self, choices: Sequence[Choice], image: Rgb) -> list[str]:
        """An answer that the grammar forces from end to end needs no model."""
        open_questions = [choice.question for choice in choices if len(choice.options) > 1]
        answers = iter(self._backend.answer(open_questions, image) if open_questions else ())
        return [next(answers if len(c.options) > 1 else iter(c.options)) for c in choices]


def _in_own_words(text: str, ranked: Sequence[Example]) -> list[Primitive] | None:
    """A step whose verb only the library knows follows the nearest example that is worded alike."""
    plans = (example.match(text) for example in ranked if not example.acts)
    return next(filter(None, plans), None)
