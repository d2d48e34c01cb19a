"""An episode's signals, as the rules read them. All units are SI, and z points up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leap_core.arrays import Floats, Points
from leap_core.primitives import Primitive, named_things
from leap_core.values import ArmState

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

    def has_live_senses(self, plan: Sequence[Primitive]) -> bool:
        senses = self.opening, self.closing, self.holding, self.force
        tracked = self.middles.keys() >= set(named_things(plan))
        return tracked and all(sense is not None for sense in senses)

    def arm(self, frame: int) -> ArmState:
        """As far as the rules read it, for a recording with live senses."""
        time, tool = float(self.time[frame]), self.tool[frame]
        senses: tuple[Any, ...] = self.force, self.opening, self.closing, self.holding
        force, opening, closing, holding = (sense[frame] for sense in senses)
        gripper = float(opening), bool(closing), bool(holding)
        return ArmState(time, np.zeros(6), tool, tool, force, *gripper, True, time)
