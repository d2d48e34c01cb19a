"""Asks a model which primitives a demonstration shows, once for each episode."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Literal

import leap_core.vlm
from leap_core.chat import open_chat
from leap_core.failures import InputError, TaskError
from leap_core.files import Strict, read_yaml, write_text
from leap_core.primitives import Primitive
from leap_training.disassembly.settings import Settings, model_stamp
from leap_training.disassembly.watching import FRAMES, QUESTION, watch
from leap_training.readers.demonstration import Demonstration, EpisodeError
from leap_training.segments.folder import SEQUENCES, digest
from primitive_assembler.library import SHIPPED_LIBRARY

Model = Callable[[Demonstration], list[Primitive]]


class _Answer(Strict):
    version: Literal[1] = 1
    key: str
    primitives: tuple[Primitive, ...] = ()
    refusal: str = ""


class Sequencer:
    """The picture is part of the question, so episodes with one instruction share no answer."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.name = settings.vlm or "the planners"

    def __call__(self, demonstration: Demonstration, saved: Path) -> tuple[Primitive, ...]:
        if not demonstration.instruction:
            raise EpisodeError(
                "It has no instruction; give one with --instruction or a correction."
            )
        key = digest(self._identity, demonstration.fingerprint, demonstration.instruction)
        answer = None
        with suppress(InputError):
            answer = read_yaml(saved, _Answer)
        if answer is None or answer.key != key:
            model = self._model
            try:
                answer = _Answer(key=key, primitives=tuple(model(demonstration)))
            except TaskError as error:
                answer = _Answer(key=key, refusal=error.text)
            write_text(saved, answer.model_dump_json())
        if answer.refusal:
            raise EpisodeError(
                f"No sequence from {self.name} (write one in {SEQUENCES}): {answer.refusal}"
            )
        return answer.primitives

    @cached_property
    def _identity(self) -> str:
        if self._settings.vlm:
            return digest(model_stamp(self._settings.vlm), QUESTION, FRAMES)
        adapter = Path(leap_core.vlm.__file__).with_name("adapter")
        return digest(SHIPPED_LIBRARY, *sorted(adapter.glob("adapter_*")))

    @cached_property
    def _model(self) -> Model:
        settings = self._settings
        if settings.vlm:
            return partial(watch, open_chat(settings.vlm, settings.vlm_url, settings.vlm_timeout))
        return _planners()


def _planners() -> Model:
    from leap_core.vlm.backend import open_backend
    from leap_planner.blueprint import BlueprintPlanner, BlueprintSettings
    from leap_tools.planning import demo_scene
    from primitive_assembler.planner import PlannerSettings, PrimitivePlanner

    backend = open_backend(BlueprintSettings())
    blueprints = BlueprintPlanner(BlueprintSettings(), backend)
    unseeing = BlueprintPlanner(BlueprintSettings(read_picture=False), backend)
    primitives = PrimitivePlanner(PlannerSettings(), backend)

    # The model needs some table to look at: before a blank picture, it refuses to plan.
    stand_in = cache(demo_scene)

    def plan(shown: Demonstration) -> list[Primitive]:
        (first,) = shown.pictures([0]) if shown.scene else (stand_in(),)
        steps = (blueprints if shown.scene else unseeing).plan(shown.instruction, first)
        return primitives.plan(steps, first)

    return plan
