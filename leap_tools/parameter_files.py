"""ROS parameter files, read here because ROS would pass over a section that names no node."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from leap_core.documents import read_document
from leap_core.failures import InputError
from leap_core.spelling import require_known

_SECTION = "ros__parameters"
_EVERY_NODE = ("", "**", "*")


def read_parameters(path: Path, nodes: Collection[str]) -> dict[str, dict[str, Any]]:
    """Each of `nodes`' values by dotted name. Its own section wins over the one for every node."""
    content = read_document(path)
    found: dict[str, dict[str, Any]] = {node: {} for node in ("", *nodes)}
    try:
        for node, section in _sections({} if content is None else content, "", nodes):
            for name, value in flatten(section):
                if name in found[node]:
                    raise InputError(f"{node}'s {name} is there twice")
                found[node][name] = ros_value(name, value)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return {node: found[""] | found[node] for node in nodes}


def write_parameters(path: Path, node: str, values: Mapping[str, Any]) -> None:
    """As JSON, whose quotes keep ROS from taking the serial number 0123 for a number."""
    content = {f"/**/{node}": {_SECTION: dict(values)}}
    path.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def ros_value(name: str, value: Any) -> Any:
    """ROS has no lists of mixed types, and no shell has seen a `~` in a file."""
    parts = value if isinstance(value, list) else [value]
    if not all(isinstance(part, int | float | str) for part in parts):
        raise InputError(f"{name} needs a number, a flag, text or a flat list")
    if {type(part) for part in parts} == {int, float}:
        return [float(part) for part in parts]
    if len({type(part) for part in parts}) > 1:
        raise InputError(f"{name} mixes numbers, flags or text in one list")
    return str(Path(value).expanduser()) if str(value).startswith("~/") else value


def _sections(
    content: Any, place: str, nodes: Collection[str]
) -> Iterator[tuple[str, Mapping[str, Any]]]:
    *namespaces, node = place.rstrip("/").split("/")
    node = "" if node in _EVERY_NODE else node
    if namespace := next((name for name in namespaces if name not in _EVERY_NODE), ""):
        raise InputError(f"write /**/{node} without {namespace}: the file follows the namespace")
    if node:
        require_known(node, nodes, "node")
    if not isinstance(content, dict):
        raise InputError(f"{place[1:] or 'the top level'} is not like `/**/arm: {_SECTION}: ...`")
    for key, value in content.items():
        if key == _SECTION and place:
            if not isinstance(value, dict | None):
                raise InputError(f"{place[1:]}'s {_SECTION} must hold `name: value` lines")
            yield node, value or {}
        elif node or (place and not isinstance(value, dict)):
            raise InputError(f"{place[1:]} has {key} where `{_SECTION}:` belongs")
        elif key == _SECTION:
            raise InputError(f"{_SECTION} needs a node's name above it, such as `/**/arm:`")
        else:
            yield from _sections({} if value is None else value, f"{place}/{key}", nodes)
