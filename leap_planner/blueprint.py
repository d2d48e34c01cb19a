"""LEAP's planner: one image and an instruction give an ordered list of plain-language steps."""

from leap_core.arrays import Rgb
from leap_core.vlm.answerer import Answerer, VlmSettings
from leap_core.vlm.text import normalise
from leap_planner.blueprint_language import blueprint_pattern, blueprint_question, read_blueprint


class BlueprintSettings(VlmSettings):
    """The blueprint planner's parameters."""


class BlueprintPlanner:
    """Loads the model once; `plan` is deterministic."""

    def __init__(self, settings: BlueprintSettings) -> None:
        self._answerer = Answerer(settings)

    def plan(self, instruction: str, image: Rgb) -> list[str]:
        """The steps that `instruction` asks for, or a `TaskError` that says why there are none."""
        request = normalise(instruction)
        answer = self._answerer.answer(
            blueprint_question(request), self._answerer.see(image), blueprint_pattern(request)
        )
        return read_blueprint(answer, request)
