"""The graph, described once. `ros2 launch` and `leap` both start what this lists."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from leap_core.failures import InputError
from leap_core.ros.environment import ros_environment
from leap_core.share import share_path

LOCKSTEP_LATENCY = 0.1  # s from a frame to its chunk: one control period
_LOOP = (
    "blueprint_planner",
    "primitive_planner",
    "mask_tracker",
    "switch_monitor",
    "vla_executor",
    "supervisor",
    "recorder",
)
# For each robot, the executable behind each of the cell's nodes.
CELLS = {"sim": {"arm": "sim_cell"}}

Overrides = Mapping[str, Mapping[str, Any]]  # node, then parameter


@dataclass(frozen=True)
class NodeSpec:
    name: str
    executable: str
    files: tuple[Path, ...]
    parameters: Mapping[str, Any] = field(default_factory=dict)


def describe_graph(
    robot: str, models: str = "cpu", params: Path | None = None, overrides: Overrides | None = None
) -> list[NodeSpec]:
    """Later settings win: the robot's file, the models' file, `params`, then `overrides`."""
    if robot not in CELLS:
        raise InputError(f"there is no robot {robot}; there are {', '.join(CELLS)}")
    files = [share_path(f"config/{name}.yaml") for name in (robot, models)]
    files += [params.resolve()] if params else []
    for path in files:
        if not path.is_file():
            raise InputError(f"there is no parameter file {path}")
    nodes = {name: name for name in _LOOP} | CELLS[robot]
    return [
        NodeSpec(name, executable, tuple(files), (overrides or {}).get(name, {}))
        for name, executable in nodes.items()
    ]


def sim_overrides(
    task: str = "T1", seed: int = 0, clock: str = "lockstep", latency: float = LOCKSTEP_LATENCY
) -> dict[str, dict[str, Any]]:
    return {
        "arm": {"task": task, "seed": seed, "clock": clock},
        "vla_executor": {"lockstep_latency": latency if clock == "lockstep" else 0.0},
    }


def node_environment() -> dict[str, str]:
    """Several nodes share few cores, so no library's idle threads may spin."""
    return ros_environment() | {
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_WAIT_POLICY": "PASSIVE",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "TRANSFORMERS_VERBOSITY": "error",
    }
