"""How well the planners do on other suites with one suite of demonstrations as their library."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, Field

from leap_core.arrays import Rgb
from leap_core.failures import InputError, TaskError
from leap_core.files import read_yaml
from leap_core.primitives import LEAVES_THE_HAND_FULL, Kind, Primitive
from leap_core.vlm.backend import Backend, VlmSettings, open_backend
from leap_core.vlm.idioms import plain_request
from leap_core.vlm.steps import Step
from leap_planner.blueprint import BlueprintPlanner, BlueprintSettings
from leap_planner.blueprint_language import blueprint_question, read_blueprint
from leap_training.blueprint.scenes import random_pictures
from primitive_assembler.library import Entry, write_library
from primitive_assembler.planner import PlannerSettings, PrimitivePlanner


class SequenceRow(BaseModel):
    """An instruction with the kinds of its primitives, as PrimitiveVLA's tables print them."""

    suite: str
    instruction: str
    primitives: list[Kind] = Field(min_length=1)


def score_transfer(
    path: Path, library_suite: str, suites: Sequence[str], settings: VlmSettings
) -> dict[str, Any]:
    """For each of `suites`, how many rows get exactly their sequence of kinds."""
    rows = read_yaml(path, list[SequenceRow])
    known = dict.fromkeys(row.suite for row in rows)
    if missing := [suite for suite in (library_suite, *suites) if suite not in known]:
        raise InputError(f"{path} has no suite {missing[0]}; it has {', '.join(known)}")
    backend, picture = open_backend(settings), next(random_pictures())  # the rows have none
    shown = {(r.instruction, *r.primitives): r for r in rows if r.suite == library_suite}
    with TemporaryDirectory() as folder:
        library = Path(folder, "library.yaml")
        write_library(library, [_entry(row, backend, picture) for row in shown.values()])
        primitives = PrimitivePlanner(PlannerSettings(library=str(library)), backend)
    blueprint = BlueprintPlanner(BlueprintSettings(read_picture=False), backend)

    def kinds(instruction: str) -> str:
        try:
            plan = primitives.plan(blueprint.plan(instruction, picture), picture)
        except TaskError as error:
            return error.text
        return " ".join(primitive.kind.value for primitive in plan)

    scores = {}
    for suite in suites:
        results = [
            {
                "instruction": r.instruction,
                "plan": " ".join(r.primitives),
                "got": kinds(r.instruction),
            }
            for r in rows
            if r.suite == suite
        ]
        misses = [result for result in results if result["got"] != result["plan"]]
        scores[suite] = {
            "rows": len(results),
            "right": len(results) - len(misses),
            "misses": misses,
        }
    return scores


def _entry(row: SequenceRow, backend: Backend, picture: Rgb) -> Entry:
    """The rows name no objects, so they get those of the blueprint's steps, in turn."""
    steps: list[Step] = []
    with suppress(TaskError):
        request = plain_request(row.instruction)
        (answer,) = backend.answer([blueprint_question(request)], picture)
        steps = [step for _, step in read_blueprint(answer, request)]
    primitives = []
    for kind in row.primitives:
        names = (steps[0].object, steps[0].target) if steps else ("object", "")
        primitives.append(Primitive(kind, *names))
        if kind not in LEAVES_THE_HAND_FULL and len(steps) > 1:
            steps.pop(0)
    return row.instruction, primitives
