"""YAML and JSON as people save them: nothing is misread in silence, and nothing takes long."""

import json
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from leap_core.failures import InputError

MOST_BYTES = 16 << 20
MOST_VALUES = 1_000_000  # with each alias counted in full
MOST_LEVELS = 32
_TAG = "tag:yaml.org,2002:"
# YAML 1.1 would make text of 1e-3, 8 of 010, 90 of 1:30 and a date of 2025-01-31.
_NUMBERS = {
    "int": r"[-+]?(0|[1-9][0-9_]*)$",
    "float": r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+|\.(inf|Inf|nan|NaN))$",
}


class _Loader(yaml.CSafeLoader):
    """Keys stay as typed, so that one can be `off`. None may come twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _problem("a key must be plain text", key)
            if key.value in seen:
                raise _problem(f"{key.value} is there twice", key)
            seen.add(key.value)
        merged = yaml.MappingNode(node.tag, list(node.value))
        self.flatten_mapping(merged)
        return {key.value: self.construct_object(value, deep) for key, value in merged.value}


_Loader.yaml_implicit_resolvers = {
    first: [rule for rule in rules if rule[0].removeprefix(_TAG) in ("bool", "null", "merge")]
    for first, rules in yaml.CSafeLoader.yaml_implicit_resolvers.items()
}
for _kind, _pattern in _NUMBERS.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(_pattern), list("-+.0123456789"))


def read_document(path: Path) -> Any:
    """The plain values of a file in UTF-8 or UTF-16, or an `InputError` that names the line."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ValueError(f"it is over {MOST_BYTES >> 20} MB")
        if path.suffix == ".json":
            return json.loads(content, object_pairs_hook=_without_repeats)
        return _parse(content)
    except (yaml.reader.ReaderError, UnicodeError) as error:
        raise InputError(f"{path} is not UTF-8 text; save it as that") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        tabbed = re.match(rb" *\t", b"".join(content.splitlines()[line : line + 1]))
        problem = "indent with spaces, not tabs" if tabbed else error.problem
        raise InputError(f"{path}, line {line + 1}: {problem}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error  # as for `!!int one` and `!!bool maybe`


def read_value(text: str) -> Any:
    """A value as typed on a command line. What is no number, truth value or list stays text."""
    with suppress(yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError):
        if isinstance(value := _parse(text.encode()), bool | int | float | list):
            return value
    return text


def _parse(content: bytes) -> Any:
    content = content.replace("\N{NO-BREAK SPACE}".encode(), b" ")  # as pasted from a web page
    _measure(content)
    return yaml.load(content, _Loader)  # noqa: S506


def _measure(content: bytes) -> None:
    """Before anything is built: ten lines of aliases can stand for a billion values."""
    count = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(content, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = MOST_VALUES  # one that holds itself has no end
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if count > MOST_VALUES:
            raise _problem(f"the file stands for over {MOST_VALUES:,} values", event)
        if len(opened) > MOST_LEVELS:
            raise _problem(f"the file is nested over {MOST_LEVELS} deep", event)


def _problem(text: str, place: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=place.start_mark)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"{key} is there twice")
    return values
