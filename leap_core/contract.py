"""What a policy's numbers mean. It is checked before any motion."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import Field, model_validator

from leap_core.failures import FailureCode, TaskError
from leap_core.files import Strict, read_yaml
from leap_core.primitives import Kind, Primitive
from leap_core.share import share_path

# What a request can hold; docs/policies.md describes each.
Signal = Literal[
    "scene",
    "wrist",
    "prompt",
    "joints",
    "gripper",
    "joints_gripper",
    "pose_opening",
    "pose_fingers",
    "contact",
    "anchor",
]


class Contract(Strict):
    """An action is six numbers for the arm, then one for the gripper."""

    version: Literal[1] = 1
    cell_id: str
    protocol: Literal["openpi", "act"] = "openpi"
    space: Literal["cartesian", "joint"]
    mode: Literal["absolute", "delta"] = "absolute"
    frame: Literal["base_link", "base", "tool"] = "base_link"
    rotation: Literal["rotvec", "euler_xyz"] = "rotvec"
    metres: float = Field(default=1.0, gt=0, description="In one unit of position")
    radians: float = Field(default=1.0, gt=0, description="In one unit of rotation or of a joint")
    rate: float = Field(gt=0, le=100, description="Actions a second")
    gripper: Literal["1 closes", "1 opens", "1 closes, -1 opens"]
    cameras: tuple[Literal["scene depth", "scene", "wrist"], ...]
    image_size: int = Field(default=224, ge=32, le=2048)
    image_fit: Literal["pad", "stretch", "none"] = "pad"
    mirrored: bool = Field(default=False, description="It was trained on mirrored pictures")
    inputs: dict[str, Signal] = Field(default_factory=dict, description="The request's keys")
    constants: dict[str, str] = Field(default_factory=dict, description="Sent with each request")
    primitives: tuple[Kind, ...] = tuple(Kind)

    @model_validator(mode="after")
    def _consistent(self) -> "Contract":
        pictures = {signal for signal in self.inputs.values() if signal in ("scene", "wrist")}
        if pictures != set(self.cameras) - {"scene depth"}:
            raise ValueError("`inputs` must name a key for each of `cameras`, and for no other")
        if self.frame == "tool" and self.mode == "absolute":
            raise ValueError("only delta actions can be in the tool's frame")
        if "anchor" in self.inputs.values() and self.space == "joint":
            raise ValueError("the signal `anchor` is a pose, so `space` must be cartesian")
        return self

    @property
    def takes_points(self) -> bool:
        """Our own policy's inputs: masked points, and the actions already committed."""
        return "scene depth" in self.cameras

    @property
    def takes_pictures(self) -> bool:
        return bool({"scene", "wrist"} & set(self.cameras))

    @property
    def continues(self) -> bool:
        """It answers what follows the committed actions, not what follows the picture."""
        return self.takes_points or "anchor" in self.inputs.values()

    def check(self, plan: Iterable[Primitive], cell_id: str) -> None:
        if cell_id != self.cell_id:
            raise policy_failure(
                f'was trained for the cell "{self.cell_id}", and this is "{cell_id}"'
            )
        for primitive in plan:
            if primitive.kind not in self.primitives:
                known = ", ".join(kind.value for kind in self.primitives)
                raise policy_failure(f"cannot {primitive.kind.value}; it has learnt {known}")


def read_contract(choice: str) -> Contract:
    """From a file, or a name in config/contracts."""
    shipped = share_path(f"config/contracts/{Path(choice).name}.yaml")
    return read_yaml(shipped if "." not in choice and shipped.is_file() else Path(choice), Contract)


def policy_failure(text: str) -> TaskError:
    return TaskError(FailureCode.POLICY_FAILED, f"The policy {text}.")
