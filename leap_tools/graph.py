"""The graph, described once. `ros2 launch` and `leap` both start what this lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

from leap_core.documents import read_value
from leap_core.failures import InputError
from leap_core.ros.environment import ros_environment
from leap_core.share import share_path
from leap_core.spelling import require_known
from leap_tools.parameter_files import flatten, read_parameters, ros_value, write_parameters
from robot_cell.mock.emulators import free_address

LOCKSTEP_LATENCY = 0.1  # s from a frame to its chunk: one control period
KEYFRAME_LATENCY = 1.0  # s, about what SAM takes on one core
_LOOP = (
    "blueprint_planner",
    "primitive_planner",
    "mask_tracker",
    "visual_planner",
    "switch_monitor",
    "vla_executor",
    "supervisor",
    "recorder",
)
# For each robot, the executable behind each of the cell's nodes.
CELLS = {
    "sim": {"arm": "sim_cell"},
    "mock": {"arm": "ur_arm", "mock_cell": "mock_cell"},
    "ur5e": {"arm": "ur_arm"},
    "libero": {"arm": "libero_cell"},
}
_SIMULATED = ("sim", "libero")
_BUILDS_ON = {"mock": ["ur5e"], "libero": ["sim"]}  # whose parameter file is read first
_CAMERAS = dict.fromkeys(("scene_camera", "wrist_camera"), "realsense_camera")
NODES = (*_LOOP, "arm", "mock_cell", *_CAMERAS)
_MODELS = ("blueprint_planner", "primitive_planner", "mask_tracker", "vla_executor")
# For two machines. Whatever can stop the arm stays beside it.
_GROUPS = {"models": _MODELS, "cell": tuple(name for name in NODES if name not in _MODELS)}

Overrides = Mapping[str, Mapping[str, Any]]  # node, then parameter


@dataclass(frozen=True)
class NodeSpec:
    name: str
    executable: str
    files: tuple[Path, ...]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    namespace: str = ""  # within the graph's
    remaps: Mapping[str, str] = field(default_factory=dict)

    def changed(self, /, **parameters: Any) -> "NodeSpec":
        return replace(self, parameters={**self.parameters, **parameters})

    def namespace_in(self, graph: str) -> str:
        return "/" + f"{graph.strip('/')}/{self.namespace}".strip("/")

    def parameter_files(self, scratch: Path) -> list[Path]:
        """All that ROS must read. The last is written to `scratch`."""
        if not self.parameters:
            return list(self.files)
        write_parameters(own := scratch / f"{self.name}.yaml", self.name, self.parameters)
        return [*self.files, own]


def describe_graph(
    robot: str,
    models: str = "cpu",
    params: Path | None = None,
    overrides: Overrides | None = None,
    *,
    cameras: bool = True,
    nodes: str = "",
) -> list[NodeSpec]:
    """Later settings win: the robot's files, the models' file, `params`, then `overrides`.

    `nodes` names, with commas, the nodes or groups to start; empty means all.
    """
    chosen = _chosen(nodes)
    cell = []
    if not chosen <= set(_LOOP):
        cell = describe_cell(robot, params, overrides, cameras=cameras)
    files, parameters = _files(robot, [models]), _parameters(params, overrides)
    loop = [NodeSpec(name, name, files, parameters[name]) for name in _LOOP]
    if not (graph := [replace(spec, files=files) for spec in loop + cell if spec.name in chosen]):
        raise InputError(f"with the robot {robot}, the graph has no {nodes}")
    return graph


def describe_cell(
    robot: str,
    params: Path | None = None,
    overrides: Overrides | None = None,
    *,
    cameras: bool = True,
) -> list[NodeSpec]:
    """The arm and the cameras alone. Without `cameras`, a real cell's are left to another driver.

    A real arm's address must be in `overrides`. A mock's is a free one, unless it is given there.
    """
    files, parameters = _files(robot, []), _parameters(params, overrides)
    nodes = CELLS[robot] | (_CAMERAS if cameras and robot == "ur5e" else {})
    if robot not in _SIMULATED:
        address = _address(robot, (overrides or {}).get("arm", {}).get("robot_ip", ""))
        for name in CELLS[robot]:
            parameters[name]["robot_ip"] = address
    return [NodeSpec(name, program, files, parameters[name]) for name, program in nodes.items()]


def robot_overrides(
    robot: str,
    robot_ip: str = "",
    *,
    dry_run: bool = False,
    calibration: Path | None = None,
    task: str = "T1",
    seed: int = 0,
    clock: str = "lockstep",
) -> dict[str, dict[str, Any]]:
    """The usual choices as parameters. One that is not made leaves a parameter file's value."""
    chosen = {
        "robot_ip": robot_ip,
        "dry_run": dry_run,
        "calibration": calibration and str(calibration.expanduser().resolve()),
    }
    arm = {name: value for name, value in chosen.items() if value}
    if robot not in _SIMULATED:
        return {"arm": arm, "mock_cell": {"task": task, "seed": seed}}
    if arm:
        raise InputError(f"the simulator takes no {' or '.join(arm)}; choose mock or ur5e")
    return libero_overrides(task, seed) if robot == "libero" else sim_overrides(task, seed, clock)


def with_parameters(graph: Sequence[NodeSpec], changes: Mapping[str, Any]) -> list[NodeSpec]:
    """`changes` may be nested, dotted, or written as in a ROS parameter file."""
    specs = {spec.name: spec for spec in graph}
    for key, value in flatten(changes):
        node, _, parameter = key.replace(".ros__parameters", "").rpartition("/")[2].partition(".")
        require_known(node, specs, "node")
        if not parameter:
            raise InputError(f"{key} is not NODE.PARAMETER")
        specs[node] = specs[node].changed(**{parameter: ros_value(key, value)})
    return list(specs.values())


def with_settings(graph: Sequence[NodeSpec], settings: Sequence[str]) -> list[NodeSpec]:
    """Apply each NODE.PARAMETER=VALUE. A node refuses a parameter that it does not have."""
    changes = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting} is not NODE.PARAMETER=VALUE")
        changes[key.strip()] = read_value(text)
    return with_parameters(graph, changes)


def _chosen(nodes: str) -> set[str]:
    names = nodes.replace(",", " ").split() or list(_GROUPS)
    for name in names:
        require_known(name, [*_GROUPS, *NODES], "node")
    return {node for name in names for node in _GROUPS.get(name, [name])}


def _parameters(params: Path | None, overrides: Overrides | None) -> dict[str, dict[str, Any]]:
    """One file may serve several robots, so a node that this graph lacks is no mistake."""
    own = read_parameters(params.expanduser(), NODES) if params else {}
    return {name: {**own.get(name, {}), **(overrides or {}).get(name, {})} for name in NODES}


def _files(robot: str, models: list[str]) -> tuple[Path, ...]:
    require_known(robot, CELLS, "robot")
    names = [*_BUILDS_ON.get(robot, []), robot]
    files = [share_path(f"config/{name}.yaml") for name in names + models]
    for path in files:
        if not path.is_file():
            raise InputError(f"there is no parameter file {path}")
    return tuple(files)


def _address(robot: str, given: str) -> str:
    if robot == "mock" and not given:
        return free_address()
    try:
        address = IPv4Address(given)
    except ValueError:
        text = f"robot_ip must be the UR controller's IPv4 address, not {given!r}"
        raise InputError(f"{text}; none is ever assumed") from None
    if robot == "mock" and not address.is_loopback:
        raise InputError(f"a mock's robot_ip must be 127.x.x.x, and {given} may be a real arm")
    return given


def sim_overrides(
    task: str = "T1",
    seed: int = 0,
    clock: str = "lockstep",
    latency: float = LOCKSTEP_LATENCY,
    *,
    routing: bool = False,
) -> dict[str, dict[str, Any]]:
    return {
        "arm": {"task": task, "seed": seed, "clock": clock},
        "mask_tracker": {"lockstep_latency": KEYFRAME_LATENCY if clock == "lockstep" else 0.0},
        # However slow the machine, the cell waits for the tracker, and so nothing moves meanwhile.
        "supervisor": {"frame_grace": 20.0 if clock == "lockstep" else 0.0}
        | ({"routing": True} if routing else {}),
        "vla_executor": {"lockstep_latency": latency if clock == "lockstep" else 0.0},
    }


def libero_overrides(task: str, seed: int, latency: float = 0.0) -> dict[str, dict[str, Any]]:
    # The executor takes a latency of exactly 0 to mean that it should measure one.
    return sim_overrides(latency=max(latency, 1e-5)) | {"arm": {"task": task, "seed": seed}}


def node_environment() -> dict[str, str]:
    """Several nodes share few cores, so no library's idle threads may spin."""
    return ros_environment() | {
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_WAIT_POLICY": "PASSIVE",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "TRANSFORMERS_VERBOSITY": "error",
    }
