"""A user's own things, which are simple shapes."""

from typing import Any, Literal

import numpy as np
from PIL import ImageColor
from pydantic import AliasChoices, Field, field_validator, model_validator

from robot_cell.sim.blanks import Blankable
from robot_cell.sim.props import Prop
from robot_cell.sim.solids import Body, Colour, add_block, add_cylinder, add_tray

_SIZES = {
    "box": ("length", "width", "height"),
    "tray": ("length", "width", "height"),
    "cylinder": ("diameter", "height"),
    "sphere": ("diameter",),
}
_SMALLEST, _LARGEST = 0.005, 0.3  # m
_TRAY_FLOOR = 0.005  # m


class Shape(Blankable):
    shape: Literal["box", "cylinder", "sphere", "tray"]
    size: tuple[float, ...]
    colour: tuple[float, float, float] = Field(validation_alias=AliasChoices("colour", "color"))
    mass: float = Field(default=0.05, ge=0.005, le=2, description="kg")

    @field_validator("size", mode="before")
    @classmethod
    def _listed(cls, size: Any) -> Any:
        return [size] if isinstance(size, int | float) else size

    @field_validator("colour", mode="before")
    @classmethod
    def _named(cls, colour: Any) -> Any:
        if colour is None:
            raise ValueError('it is empty; YAML takes # for a comment, so write "#ff8800"')
        if isinstance(colour, str):
            return np.divide(ImageColor.getrgb(colour.replace(" ", ""))[:3], 255).tolist()
        return colour

    @model_validator(mode="after")
    def _plausible(self) -> "Shape":
        wanted = _SIZES[self.shape]
        if len(self.size) != len(wanted):
            raise ValueError(f"the size of a {self.shape} is [{', '.join(wanted)}]")
        smallest = 3 * _TRAY_FLOOR if self.shape == "tray" else _SMALLEST
        if not all(smallest <= length <= _LARGEST for length in self.size):
            raise ValueError(f"sizes are in metres, from {smallest:g} to {_LARGEST}")
        if not all(0 <= part <= 1 for part in self.colour):
            raise ValueError("a colour is a name, or red, green and blue from 0 to 1")
        return self

    @property
    def footprint(self) -> tuple[float, float]:
        """Half its length and width."""
        return self.size[0] / 2, self.size[1 if len(self.size) == 3 else 0] / 2

    @property
    def floor(self) -> float:
        """The height at which a thing rests on it, or in it."""
        return _TRAY_FLOOR if self.shape == "tray" else self.size[-1]

    def prop(self, *, loose: bool) -> Prop:
        return Prop(self._build, [self.colour], self.footprint, loose)

    def _build(self, body: Body, colour: Colour, _scale: float) -> None:
        (x, y), height = self.footprint, self.size[-1]
        if self.shape == "box":
            add_block(body, self.size, colour)
        elif self.shape == "tray":
            add_tray(body, (-x, -y, 0), (x, y, height), colour)
        elif self.shape == "cylinder":
            add_cylinder(body, x, 0, height, colour)
        else:
            body.add_geom(size=(x, 0, 0), pos=(0, 0, x), rgba=(*colour, 1), condim=6)
        volumes = [np.prod(geom.size) if self.shape == "tray" else 1.0 for geom in body.geoms]
        for geom, volume in zip(body.geoms, volumes, strict=True):
            geom.mass = self.mass * volume / sum(volumes)
