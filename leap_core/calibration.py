"""Where a cell's cameras are: the file that `leap calibrate` writes and the arm's node reads."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import yaml
from pydantic import Field

from leap_core.arrays import Pose
from leap_core.files import Strict, read_yaml, write_text
from leap_core.geometry import pose_from_vector, pose_to_vector

# The bounds catch millimetres and degrees in a file that was typed by hand.
_Metres = Annotated[float, Field(ge=-5, le=5, strict=True)]
_Radians = Annotated[float, Field(ge=-2 * np.pi, le=2 * np.pi, strict=True)]


class StoredPose(Strict):
    position: tuple[_Metres, _Metres, _Metres]
    rotation_vector: tuple[_Radians, _Radians, _Radians]

    @classmethod
    def of(cls, pose: Pose) -> "StoredPose":
        vector = pose_to_vector(pose).round(7).tolist()
        return cls(position=vector[:3], rotation_vector=vector[3:])

    @property
    def pose(self) -> Pose:
        return pose_from_vector([*self.position, *self.rotation_vector])


class Calibration(Strict):
    """The poses are of the colour optical frames."""

    version: Literal[1]
    cell_id: str = Field(pattern=r"^\S(.*\S)?$", max_length=100)
    scene_in_base: StoredPose
    wrist_in_tool: StoredPose
    board_square: float | None = Field(
        None, ge=0.005, le=0.5, description="Of the board as printed, m; the quick check needs it"
    )

    @classmethod
    def of(
        cls, cell_id: str, scene_camera: Pose, wrist_camera: Pose, board_square: float | None = None
    ) -> "Calibration":
        return cls(
            version=1,
            cell_id=cell_id,
            scene_in_base=StoredPose.of(scene_camera),
            wrist_in_tool=StoredPose.of(wrist_camera),
            board_square=board_square and round(board_square, 7),
        )

    @property
    def scene_camera(self) -> Pose:
        return self.scene_in_base.pose

    @property
    def wrist_camera(self) -> Pose:
        return self.wrist_in_tool.pose


def load_calibration(path: Path) -> Calibration:
    return read_yaml(path, Calibration)


def save_calibration(path: Path, calibration: Calibration) -> None:
    content = calibration.model_dump(mode="json", exclude_none=True)
    write_text(path, yaml.safe_dump(content, sort_keys=False, default_flow_style=None))
