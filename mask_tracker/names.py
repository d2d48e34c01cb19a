"""Reads a name such as "left compartment of the caddy" into a noun and what narrows it down."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from leap_core.arrays import Rgb
from leap_core.failures import FailureCode, TaskError

SIDES = ("left", "right", "front", "back")  # as the scene camera sees them
NEAR = "near"  # the meant spot is on any side of the thing
UPON = "upon"  # what is meant lies on the thing
_SYNONYMS = {
    "mug": "cup",
    "block": "cube",
    "dish": "plate",
    "tray": "caddy",
    "organizer": "caddy",
    "organiser": "caddy",
    "cupboard": "cabinet",
    "pen": "marker",
    "dial": "knob",
    "pitcher": "jug",
    "upper": "top",
    "lower": "bottom",
    "leftmost": "left",
    "rightmost": "right",
    "rear": "back",
    "gray": "grey",
    "violet": "purple",
}
_FILLERS = frozenset({"the", "a", "an", "this", "that", "my", "on", "at", "to", "in", "of", "s"})
# Words that say nothing that the grounder could check or be misled by.
_DESCRIPTIONS = frozenset({"wooden", "plastic", "paper", "coffee", "kitchen", "little", "empty"})
_PARTS = frozenset({"compartment", "side", "half", "section"})
_WHOLES = {"drawer": "cabinet", "lid": "box"}  # "lid of the box" means the lid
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
    beside: str = ""  # the side on which the meant free spot lies, or `NEAR` or `UPON`


def split_beside(text: str) -> tuple[str, str]:
    """The side and the thing of a spot such as "right of the plate"; else "" and the text."""
    for relation, words in ((NEAR, "next to|beside|near"), (UPON, "(?:thing|object) on")):
        if match := re.match(rf"(?:the )?(?:{words}) (.*)", text.casefold()):
            return relation, match[1]
    match = re.match(rf"(?:the )?(?:({'|'.join(SIDES)}) of|behind) (.*)", text.casefold())
    return (match[1] or "back", match[2]) if match else ("", text)


def is_relative(text: str) -> bool:
    """Whether the name picks a thing by where it stands, so that a move changes its meaning."""
    words = {_SYNONYMS.get(word, word) for word in re.findall(r"\w+", text.casefold())}
    by_side = not words.isdisjoint(SIDES) and words.isdisjoint({*_PARTS, _DIVIDED})
    return by_side or bool(split_beside(text)[0])


def read_name(text: str, known: Collection[str]) -> Name:
    """Raise `TaskError` rather than ignore a word that could single out another object."""
    beside, thing = split_beside(text)
    taught = {word for label in known for word in label.split()}
    said = {
        word if word in taught else _SYNONYMS.get(word, word)
        for word in re.findall(r"\w+", thing.casefold())
        if word in taught or word not in _DESCRIPTIONS
    }
    in_full = [item for item in known if set(item.split()) <= said]
    if "compartment" in said and not any("compartment" in item.split() for item in in_full):
        said.add(_DIVIDED)
    wholes = {whole for part, whole in _WHOLES.items() if part in said}
    # A filler counts only as a word of a taught name, such as "roll of tape".
    named = (item for item in known if set(item.split()) <= said and item not in wholes)
    label, rest = max(named, key=len, default=""), said - wholes - _FILLERS
    labels = (label,) if label else tuple(item for item in known if item.split()[-1] in rest)
    if not labels:
        raise not_found(text, f"I know only {', '.join(sorted(known))}; `leap teach` adds more")
    rest -= set(label.split()) or {labels[0].split()[-1]}
    colour = next((word for word in COLOURS if word in rest), "")
    side = next((word for word in SIDES if word in rest), "")
    is_part = bool(side) and (label == _DIVIDED or not rest.isdisjoint(_PARTS))
    understood = {colour, side, *(_PARTS if is_part else ())}
    if "top of" in text.casefold() or label == "cabinet":
        understood.add("top")
    if unknown := sorted(rest - understood):
        raise not_found(text, f'I cannot tell which one "{" ".join(unknown)}" means')
    return Name(labels, colour, "" if is_part else side, side if is_part else "", beside)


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
