"""The settings that a node would start with, read without starting it."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from leap_core.failures import InputError
from leap_core.ros.parameters import Settings, settings_from
from leap_core.spelling import require_known
from leap_tools.graph import NODES, NodeSpec, describe_graph
from leap_tools.parameter_files import read_parameters

_ARM = "robot_cell.arm_node:ArmSettings"
# What each executable declares, after the prefix of its names if they have one.
DECLARED = {
    "blueprint_planner": ["leap_planner.chat_blueprint:AnyBlueprintSettings"],
    "primitive_planner": ["primitive_assembler.planner:PlannerSettings"],
    "mask_tracker": [
        "mask_tracker.grounder:GrounderSettings",
        "mask_tracker.keyframes:TrackerSettings",
    ],
    "visual_planner": ["leap_planner.visual.table:RoutingSettings"],
    "switch_monitor": ["primitive_assembler.monitor:MonitorSettings"],
    "vla_executor": ["vla_executor.node:ExecutorSettings", "vla_executor.policy:PolicySettings"],
    "supervisor": ["primitive_assembler.task:SupervisorSettings"],
    "recorder": ["leap_tools.recorder_node:RecorderSettings"],
    "realsense_camera": ["robot_cell.cameras.stream:CameraSettings"],
    "mock_cell": ["robot_cell.mock.node:MockSettings", "robot_cell.mock.faults:Faults"],
    "sim_cell": [_ARM, "limits. robot_cell.limits:Limits", "robot_cell.sim.node:SimSettings"],
    "libero_cell": [
        _ARM,
        "limits. robot_cell.limits:Limits",
        "robot_cell.libero.node:LiberoSettings",
        "robot_cell.libero.episode:EpisodeSettings",
    ],
    "ur_arm": [
        _ARM,
        "limits. robot_cell.hardware.settings:StatedLimits",
        "gripper. robot_cell.hardware.settings:GripperSettings",
        "robot_cell.hardware.settings:UrSettings",
        "robot_cell.hardware.node:CellSettings",
    ],
}


def read_settings(spec: NodeSpec, schema: type[Settings], prefix: str = "") -> Settings:
    values = _values(spec)
    given = {name: values[prefix + name] for name in schema.model_fields if prefix + name in values}
    return settings_from(given, schema, prefix)


def check_settings(spec: NodeSpec) -> None:
    """Refuse what the node itself would: a wrong value, or a name that it does not have."""
    known = ["use_sim_time"]
    try:
        for entry in DECLARED[spec.executable]:
            prefix, _, name = entry.rpartition(" ")
            schema = resolve_name(name)
            read_settings(spec, schema, prefix)
            known += [prefix + field for field in schema.model_fields]
        for name in _values(spec):
            require_known(name, known, "parameter")
    except InputError as error:
        raise InputError(f"{spec.name}: {error}") from error


def checked_settings(
    node: str, schema: type[Settings], models: str, params: Path | None
) -> Settings:
    """Of one of the loop's nodes, for a command that does its work without the graph."""
    (spec,) = describe_graph("sim", models, params, nodes=node)
    check_settings(spec)
    return read_settings(spec, schema)


def _values(spec: NodeSpec) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for path in spec.files:
        values |= read_parameters(path, {*NODES, spec.name})[spec.name]
    return values | dict(spec.parameters)
