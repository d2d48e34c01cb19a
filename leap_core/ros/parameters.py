"""Declares a settings class as ROS parameters, so that each setting is written down once."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from leap_core.failures import InputError
from leap_core.files import describe
from leap_core.spelling import require_known

Settings = TypeVar("Settings", bound=BaseModel)


def declare(node: Node, schema: type[Settings], prefix: str = "") -> Settings:
    values = {}
    for name, field in schema.model_fields.items():
        default = None if field.is_required() else field.default
        default = list(default) if isinstance(default, tuple) else default
        value = node.declare_parameter(prefix + name, default, _descriptor(field)).value
        if value is not None:
            values[name] = value
    return settings_from(values, schema, prefix)


def settings_from(values: dict[str, Any], schema: type[Settings], prefix: str = "") -> Settings:
    try:
        return schema(**values)
    except ValidationError as error:
        raise InputError(f"parameter {prefix}{describe(error)}") from error


def refuse_unknown(node: Node) -> None:
    """ROS ignores a misspelt parameter, and a limit that is ignored is no limit."""
    known = list(node.get_parameters_by_prefix(""))
    # rclpy has no public way to list the overrides.
    for name in node._parameter_overrides:
        require_known(name, known, "parameter")


def _descriptor(field: FieldInfo) -> Any:
    signs = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
    bounds = [
        f"{sign} {getattr(item, key)}"
        for item in field.metadata
        for key, sign in signs.items()
        if hasattr(item, key)
    ]
    # Dynamic typing lets pydantic take `speed: 1` for 1.0, which ROS would refuse.
    return ParameterDescriptor(
        description=field.description or "",
        additional_constraints=", ".join(bounds),
        read_only=True,
        dynamic_typing=True,
    )
