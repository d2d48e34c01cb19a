"""An episode's signals, as the rules read them. All units are SI, and z points up."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields

import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Floats, Points

Flags = NDArray[np.bool_]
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
