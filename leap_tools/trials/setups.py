"""Each compared set-up as a graph, and the fingerprint that tells one from another."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import leap_core
from leap_core.contract import read_contract
from leap_core.failures import InputError
from leap_core.files import Strict, read_yaml
from leap_core.provenance import sha256
from leap_tools.graph import (
    LOCKSTEP_LATENCY,
    NodeSpec,
    describe_graph,
    libero_overrides,
    robot_overrides,
    sim_overrides,
    with_parameters,
    with_settings,
)
from leap_tools.node_settings import check_settings, read_settings
from leap_tools.trials.suite import Suite
from robot_cell.libero.episode import METRES, RADIANS

ONLY = "default"  # the set-up of a suite that compares none
_LOOP_PACKAGES = (
    "leap_core",
    "leap_planner",
    "mask_tracker",
    "primitive_assembler",
    "robot_cell",
    "vla_executor",
)
_INCIDENTAL = ("robot_ip", "python", "task", "seed")  # parameters of the cell that change no trial

Graph = list[NodeSpec]


@dataclass(frozen=True)
class Choices:
    """What the command line says of the graph."""

    robot: str = "sim"
    robot_ip: str = ""
    calibration: Path | None = None
    cameras: bool = True
    namespace: str = ""
    models: str = "cpu"
    params: Path | None = None
    settings: tuple[str, ...] = ()
    policy_delay: float = 0.0
    libero_python: str = ""
    reset_between_steps: bool = False

    @property
    def attended(self) -> bool:
        return self.robot in ("mock", "ur5e")


def describe_setups(suite: Suite, choices: Choices, seed: int) -> dict[str, Graph]:
    """Later settings win: `--params`, the file's `parameters`, `--set`, then the set-up's own."""
    graph = describe_graph(
        choices.robot,
        choices.models,
        choices.params,
        _overrides(suite, choices, seed),
        cameras=choices.cameras,
    )
    usual, graph = (
        graph,
        with_settings(with_parameters(graph, suite.file.parameters), choices.settings),
    )
    setups = {
        name: with_parameters(graph, own or {})
        for name, own in (suite.file.setups or {ONLY: {}}).items()
    }
    for name, specs in setups.items():
        asks = _spec(specs, "supervisor").parameters.get("require_acceptance")
        if choices.attended and asks is not True:
            raise InputError("on the robot, every trial waits for the operator: require_acceptance")
        if _spec(specs, "recorder") != _spec(graph, "recorder"):
            raise InputError(
                f"{name}: set-ups share the recorder; put its settings in `parameters`"
            )
        for spec in specs:
            if choices.params or spec not in usual:  # a check imports the node's models
                check_settings(spec)
        if suite.in_libero and "follow" not in _spec(specs, "arm").parameters:
            setups[name] = with_parameters(specs, {"arm.follow": _way_to_follow(specs)})
    return setups


def fingerprint(graph: Graph) -> str:
    """Changes with the code, the weights and the settings, so that only like trials are pooled."""
    root = Path(leap_core.__file__).parents[1]
    files = {path for package in _LOOP_PACKAGES for path in (root / package).rglob("*.*")}
    files |= set(graph[0].files[0].parent.rglob("*.*")) | set(graph[0].files)
    settings = [read_yaml(path, dict[str, Any]) for path in graph[0].files]
    for spec in graph:
        ignored = _INCIDENTAL if spec.name in ("arm", "mock_cell") else ()
        kept = {key: value for key, value in sorted(spec.parameters.items()) if key not in ignored}
        if spec.name != "recorder":
            settings.append(kept)
    files |= set(_named_files(settings))
    read = [path for path in files if path.is_file() and "__pycache__" not in path.parts]
    return digest(settings, sorted(map(sha256, read)))


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:8]


def differing_nodes(*graphs: Graph) -> list[str]:
    return [
        specs[0].name for specs in zip(*graphs, strict=True) if specs.count(specs[0]) < len(specs)
    ]


def _overrides(suite: Suite, choices: Choices, seed: int) -> dict[str, dict[str, Any]]:
    robot, delay = choices.robot, choices.policy_delay
    usual = robot_overrides(robot, choices.robot_ip, calibration=choices.calibration)
    if choices.reset_between_steps and robot != "libero":
        raise InputError("only LIBERO's suites can reset the arm between steps")
    if robot == "sim":
        routing = any(entry.task and entry.task.screened for entry in suite.entries)
        return sim_overrides(latency=LOCKSTEP_LATENCY + delay, routing=routing)
    if robot == "libero":
        usual = libero_overrides(suite.entries[0].name, seed, delay)
        chosen = {
            "python": choices.libero_python,
            "reset_between_steps": choices.reset_between_steps,
        }
        usual["arm"] |= {name: value for name, value in chosen.items() if value}
        return usual
    usual["supervisor"] = {"require_acceptance": True}
    return usual | ({"vla_executor": {"injected_delay": delay}} if delay else {})


def _spec(graph: Graph, name: str) -> NodeSpec:
    return next(spec for spec in graph if spec.name == name)


class _NamedContract(Strict):
    contract: str = ""


def _way_to_follow(graph: Graph) -> str:
    """A policy that speaks in LIBERO's own units has learnt its commands, not where they lead."""
    named = read_settings(_spec(graph, "vla_executor"), _NamedContract).contract
    contract = read_contract(named) if named else None
    units = contract and (contract.mode, contract.metres, contract.radians)
    return "commands" if units == ("delta", METRES, RADIANS) else "poses"


def _named_files(settings: object) -> list[Path]:
    if isinstance(settings, dict | list):
        values = settings.values() if isinstance(settings, dict) else settings
        return [path for value in values for path in _named_files(value)]
    if isinstance(settings, str) and settings:
        return [Path(settings), *Path(settings).glob("*.safetensors")]
    return []
