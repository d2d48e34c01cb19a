"""A picture for people: both cameras as the policy sees them, and what it is being told."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from leap_core.arrays import Rgb
from leap_core.canonical import masked_image
from leap_core.primitives import Primitive, canonical_instruction
from leap_core.values import Patch, Track

_BAR = 64  # px
_WHITE, _GREY, _AMBER = (255, 255, 255), (150, 150, 150), (255, 200, 60)


def draw_overlay(
    scene: Rgb, wrist: Rgb, tracks: Mapping[str, Track], plan: Sequence[Primitive], index: int
) -> Rgb:
    """`index` is the running primitive. With -1, the masks of the whole plan are shown."""
    shown = [plan[index]] if index >= 0 else plan
    for names in dict.fromkeys((primitive.object, primitive.target) for primitive in shown):
        thing, target = map(tracks.get, names)
        if thing is not None:
            scene = masked_image(scene, thing.scene, target.scene if target else None)
            wrist = masked_image(wrist, thing.wrist, target.wrist if target else None)
    width = wrist.shape[1] * len(scene) // len(wrist) // 2 * 2
    views = np.hstack([scene, cv2.resize(wrist, (width, len(scene)))])
    for track in tracks.values():
        _label(views, track.name, track.scene)
    bar = np.full((_BAR, views.shape[1], 3), 24, np.uint8)
    left = 10
    for number, primitive in enumerate(plan):
        left += (
            _write(bar, primitive.kind.value, (left, 24), _AMBER if number == index else _GREY) + 18
        )
    if index >= 0:
        _write(
            bar, f'{plan[index]}   "{canonical_instruction(plan[index].kind)}"', (10, 52), _WHITE
        )
    return np.vstack([views, bar])


def _label(image: Rgb, name: str, patch: Patch) -> None:
    if patch.pixels.any():
        _write(image, name, (patch.left, max(14, patch.top - 2)), _WHITE, scale=0.5)


def _write(
    image: Rgb, text: str, at: tuple[int, int], colour: tuple[int, int, int], scale: float = 0.65
) -> int:
    cv2.putText(image, text, at, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA)
    return int(cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)[0][0])
