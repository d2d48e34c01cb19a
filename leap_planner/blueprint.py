"""LEAP's planner: one image and an instruction give an ordered list of plain-language steps."""

import re
from functools import cache
from itertools import groupby

from pydantic import Field

from leap_core.arrays import Rgb
from leap_core.vlm.backend import Backend, VlmSettings, open_backend
from leap_core.vlm.faithfulness import check_gripper
from leap_core.vlm.idioms import plain_request
from leap_core.vlm.lexicon import NO_ACT
from leap_core.vlm.steps import Step
from leap_planner.blueprint_language import blueprint_question, check_length, read_blueprint
from leap_planner.prerequisites import Count, Worded, with_prerequisites, with_single_things


class BlueprintSettings(VlmSettings):
    """The blueprint planner's parameters."""

    read_picture: bool = Field(
        default=True, description="Open a shut drawer, clear the plate and count cups as needed"
    )
    own_verbs: str = Field(
        default="", description="Your library's other verbs, such as 'wipe stir'; passed on as said"
    )


class BlueprintPlanner:
    """Loads the model once; `plan` is deterministic."""

    def __init__(self, settings: BlueprintSettings, backend: Backend | None = None) -> None:
        self._backend = backend or open_backend(settings)
        self._settings = settings

    def plan(self, instruction: str, image: Rgb) -> list[str]:
        """The steps that `instruction` needs, or a `TaskError` that says why there are none."""

        @cache
        def count(what: str) -> int | None:
            return self._backend.count(what, image) if self._settings.read_picture else None

        request = plain_request(instruction)
        own_verbs = re.findall(r"\w+", self._settings.own_verbs.lower())
        clauses = re.split(r"[,.]? (?:and )?then ", request)
        steps: list[Worded] = []
        if not any(clause.split()[0] in own_verbs for clause in clauses):
            steps = self._steps(request, image, count)
        else:
            for is_own, run in groupby(clauses, lambda clause: clause.split()[0] in own_verbs):
                if is_own:
                    steps += [(clause, Step(NO_ACT, "")) for clause in run]
                else:
                    steps += self._steps(", then ".join(run), image, count)
        texts = with_prerequisites(steps, count)
        check_length(texts)
        return texts

    def _steps(self, request: str, image: Rgb, count: Count) -> list[Worded]:
        (answer,) = self._backend.answer([blueprint_question(request)], image)
        steps = with_single_things(read_blueprint(answer, request), count)
        check_gripper([meaning for _, meaning in steps])
        return steps
