"""LEAP's planner: one image and an instruction give an ordered list of plain-language steps."""

import re
from functools import cache
from itertools import groupby

from pydantic import Field

from leap_core.arrays import Rgb
from leap_core.vlm.backend import Backend, VlmSettings, open_backend
from leap_core.vlm.faithfulness import check_gripper
from leap_core.vlm.idioms import plain_request
from leap_planner.blueprint_language import blueprint_question, check_length, read_blueprint
from leap_planner.prerequisites import with_prerequisites, with_single_things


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
        request = plain_request(instruction)
        own_verbs = re.findall(r"\w+", self._settings.own_verbs.lower())
        clauses = re.split(r"[,.]? (?:and )?then ", request)
        steps: list[str] = []
        if not any(clause.split()[0] in own_verbs for clause in clauses):
            steps = self._plan(request, image)
        else:
            for is_own, group in groupby(clauses, lambda clause: clause.split()[0] in own_verbs):
                run = list(group)
                steps += run if is_own else self._plan(", then ".join(run), image)
        check_length(steps)
        return steps

    def _plan(self, request: str, image: Rgb) -> list[str]:
        @cache
        def count(what: str) -> int | None:
            return self._backend.count(what, image) if self._settings.read_picture else None

        (answer,) = self._backend.answer([blueprint_question(request)], image)
        steps = with_single_things(read_blueprint(answer, request), count)
        check_gripper([meaning for _, meaning in steps])
        return with_prerequisites(steps, count)
