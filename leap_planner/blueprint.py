"""LEAP's planner: one image and an instruction give an ordered list of plain-language steps."""

from leap_core.arrays import Rgb
from leap_core.vlm.backend import Backend, VlmSettings, open_backend
from leap_core.vlm.text import normalise
from leap_planner.blueprint_language import blueprint_question, read_blueprint


class BlueprintSettings(VlmSettings):
    """The blueprint planner's parameters."""


class BlueprintPlanner:
    """Loads the model once; `plan` is deterministic."""

    def __init__(self, settings: BlueprintSettings, backend: Backend | None = None) -> None:
        self._backend = backend or open_backend(settings)

    def plan(self, instruction: str, image: Rgb) -> list[str]:
        """The steps that `instruction` asks for, or a `TaskError` that says why there are none."""
        request = normalise(instruction)
        (answer,) = self._backend.answer([blueprint_question(request)], image)
        return read_blueprint(answer, request)
