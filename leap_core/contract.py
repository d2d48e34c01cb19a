"""What a policy's numbers mean. It is saved with the weights and checked before any motion."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from leap_core.failures import FailureCode, TaskError
from leap_core.files import Strict
from leap_core.primitives import Kind, Primitive


class Contract(Strict):
    space: Literal["cartesian"] = "cartesian"
    frame: Literal["base_link"] = "base_link"
    rate: float = Field(gt=0, le=100, description="Waypoints a second")
    gripper: Literal["1 closes"] = "1 closes"
    cameras: tuple[Literal["scene depth"], ...] = ("scene depth",)
    cell_id: str
    primitives: tuple[Kind, ...]

    def check(self, plan: Iterable[Primitive], cell_id: str) -> None:
        if cell_id != self.cell_id:
            raise _refusal(f'was trained for the cell "{self.cell_id}", and this is "{cell_id}"')
        for primitive in plan:
            if primitive.kind not in self.primitives:
                known = ", ".join(kind.value for kind in self.primitives)
                raise _refusal(f"cannot {primitive.kind.value}; it has learnt {known}")


def _refusal(text: str) -> TaskError:
    return TaskError(FailureCode.POLICY_FAILED, f"The policy {text}.")
