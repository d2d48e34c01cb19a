"""An episode's signals, as the rules read them. All units are SI, and z points up."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from leap_core.arrays import Floats, Points
from leap_core.failures import InputError
from leap_core.files import atomic_path

Flags = NDArray[np.bool_]
_VERSION = 1
_BY_NAME = ("middles", "outlines")


@dataclass(frozen=True, eq=False)
class Recording:
    """One row for each frame. What was not recorded is None; one gripper signal is enough."""

    time: Floats  # s; trajectory time where there is one
    tool: Floats  # N×4×4
    opening: Floats | None = None  # m between the fingers, as measured
    closing: Flags | None = None  # the gripper's command
    holding: Flags | None = None  # the gripper's own report
    force: Floats | None = None  # N×3
    middles: Mapping[str, Floats] = field(default_factory=dict)  # N×3 for each tracked thing
    outlines: Mapping[str, Points] = field(default_factory=dict)  # its points in any one frame

    def arrays(self) -> dict[str, NDArray[np.generic]]:
        own = {f.name: getattr(self, f.name) for f in fields(self) if f.name not in _BY_NAME}
        named = {f"{g}/{name}": v for g in _BY_NAME for name, v in getattr(self, g).items()}
        return {name: values for name, values in (own | named).items() if values is not None}

    def save(self, path: Path) -> None:
        arrays = {name: np.ascontiguousarray(values) for name, values in self.arrays().items()}
        with atomic_path(path) as scratch:
            save_file(arrays | {"version": np.array([_VERSION])}, scratch)

    @classmethod
    def load(cls, path: Path) -> "Recording":
        try:
            arrays = load_file(path)
            if arrays.pop("version").tolist() != [_VERSION]:
                raise InputError(f"{path} is not in version {_VERSION} of the signals' format")
            groups: dict[str, dict[str, Floats]] = {group: {} for group in _BY_NAME}
            for key in [key for key in arrays if "/" in key]:
                group, name = key.split("/", 1)
                groups[group][name] = arrays.pop(key)
            return cls(**arrays, **groups)  # type: ignore[arg-type]
        except (OSError, SafetensorError, KeyError, TypeError) as error:
            raise InputError(f"{path} does not hold an episode's signals: {error}") from error
