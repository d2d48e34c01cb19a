"""The cell that `leap doctor`, `leap calibrate` and `leap record` are pointed at."""

from dataclasses import dataclass
from pathlib import Path

from leap_core.spelling import require_known
from leap_tools.graph import NodeSpec, Overrides, describe_cell, describe_graph, robot_overrides
from leap_tools.node_settings import read_settings
from robot_cell.hardware.node import CellSettings


@dataclass(frozen=True)
class CellOptions:
    robot: str
    robot_ip: str = ""
    calibration: Path | None = None
    params: Path | None = None
    cameras: bool = True
    namespace: str = ""
    scene: str = "T1"
    seed: int = 0

    def __post_init__(self) -> None:
        require_known(self.robot, ("sim", "mock", "ur5e"), "robot for this command called")

    @property
    def real(self) -> bool:
        return self.robot == "ur5e"

    def cell(self) -> dict[str, NodeSpec]:
        nodes = describe_cell(self.robot, self.params, self._overrides(), cameras=self.cameras)
        return {spec.name: spec for spec in nodes}

    def graph(self, models: str) -> dict[str, NodeSpec]:
        overrides = self._overrides()
        nodes = describe_graph(self.robot, models, self.params, overrides, cameras=self.cameras)
        return {spec.name: spec for spec in nodes}

    def calibration_setting(self) -> str:
        """The arm's `calibration`, from the option or else from the parameter files."""
        return read_settings(self.cell()["arm"], CellSettings).calibration

    def _overrides(self) -> Overrides:
        return robot_overrides(
            self.robot,
            self.robot_ip,
            calibration=self.calibration,
            task=self.scene,
            seed=self.seed,
            clock="real_time",
        )
