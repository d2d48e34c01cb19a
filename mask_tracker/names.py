"""Reads a name such as "left compartment of the caddy" into a noun and what narrows it down."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from leap_core.arrays import Rgb
from leap_core.failures import FailureCode, TaskError

SIDES = ("left", "right", "front", "back")  # as the scene camera sees them
_SYNONYMS = {
    "mug": "cup",
    "block": "cube",
    "dish": "plate",
    "tray": "caddy",
    "organizer": "caddy",
    "organiser": "caddy",
    "cupboard": "cabinet",
    "pen": "marker",
    "upper": "top",
    "lower": "bottom",
    "leftmost": "left",
    "rightmost": "right",
    "rear": "back",
    "behind": "back",
    "gray": "grey",
    "violet": "purple",
}
_FILLERS = frozenset({"the", "a", "an", "this", "that", "my", "on", "at", "to", "in", "hand"})
# Words that say nothing that the grounder could check or be misled by.
_DESCRIPTIONS = frozenset({"wooden", "plastic", "paper", "coffee", "kitchen", "little", "empty"})
_PARTS = frozenset({"compartment", "side", "half", "section"})
_DIVIDED = "caddy"  # "left caddy" and "left compartment" both mean a half of it
_HUES = {  # degrees
    "red": (342, 14),
    "orange": (14, 40),
    "yellow": (40, 70),
    "green": (70, 170),
    "blue": (170, 255),
    "purple": (255, 310),
    "pink": (310, 8),
    "brown": (8, 42),
}
_BRIGHTNESS = {"black": (0.0, 0.28), "grey": (0.2, 0.65), "white": (0.45, 1.0)}
COLOURS = (*_HUES, *_BRIGHTNESS)


@dataclass(frozen=True)
class Name:
    labels: tuple[str, ...]  # the gallery's labels that the noun could mean
    colour: str = ""
    which: str = ""  # the side on which the wanted one stands among its like
    half: str = ""  # the side of the thing that is meant
    beside: str = ""  # the side of the thing on which the meant free spot lies


def read_name(text: str, known: Collection[str]) -> Name:
    """Raise `TaskError` rather than ignore a word that could single out another object."""
    taught = {word for label in known for word in label.split()}
    words = [
        word if word in taught else _SYNONYMS.get(word, word)
        for word in re.findall(r"\w+", text.casefold())
        if word in taught or word not in _FILLERS | _DESCRIPTIONS
    ]
    if words[:2] == ["top", "of"]:
        words = words[2:]
    half = beside = ""
    if words[:1] and words[0] in SIDES and (words[1:2] == ["of"] or "behind" in text.casefold()):
        beside, words = words[0], words[2 if words[1:2] == ["of"] else 1 :]
    elif len(words) > 1 and words[0] in SIDES and words[1] in _PARTS:
        half, words = words[0], words[3:] if words[2:3] == ["of"] else [_DIVIDED, *words[2:]]
    if words[-2:] == ["of", "cabinet"]:
        words = words[:-2]
    label = max((item for item in known if set(item.split()) <= set(words)), key=len, default="")
    labels = (label,) if label else tuple(item for item in known if item.split()[-1] in words)
    rest = set(words) - set(label.split() or [item.split()[-1] for item in labels])
    if label == "cabinet" and "drawer" in rest:
        return read_name(" ".join(word for word in words if word != label), known)
    colour = next((word for word in COLOURS if word in rest), "")
    which = next((word for word in SIDES if word in rest), "")
    if not labels:
        raise not_found(text, f"the things that I can recognise are: {', '.join(sorted(known))}")
    if unknown := sorted(rest - {colour, which}):
        raise not_found(text, f'I cannot tell which one "{" ".join(unknown)}" means')
    if label == _DIVIDED and not half:
        half, which = which, ""
    return Name(labels, colour, which, half, beside)


def not_found(name: str, reason: str) -> TaskError:
    return TaskError(FailureCode.OBJECT_NOT_FOUND, f'I cannot find "{name}": {reason}.')


def share_of_colour(pixels: Rgb, colour: str) -> float:
    """The share of N×3 pixels that people would call by this word."""
    hsv = cv2.cvtColor(pixels[None].astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    hue, saturation, value = hsv[0].T
    if colour in _BRIGHTNESS:
        low, high = _BRIGHTNESS[colour]
        plain = (saturation < 0.25) | (value < 0.15)
        return float(np.mean(plain & (low <= value) & (value <= high)))
    low, high = _HUES[colour]
    return float(np.mean((saturation > 0.3) & ((hue - low) % 360 < (high - low) % 360)))
