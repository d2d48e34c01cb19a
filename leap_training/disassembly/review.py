"""The review page, and the small masked videos from which it shows any frame."""

from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from leap_core.arrays import Floats, Rgb
from leap_core.files import atomic_path
from leap_core.primitives import Kind
from leap_core.video import VideoWriter
from leap_training.readers.demonstration import Demonstration
from leap_training.segments import folder
from leap_training.segments.edits import Correction
from leap_training.segments.masks import Masks
from primitive_assembler.library import MAX_NAME, MAX_PRIMITIVES

_HEIGHT = 240  # px
_RATE = 10  # of the preview file, whatever the episode's
_CURVE = 120  # points
_COLOURS = ((0, 255, 0), (255, 0, 0), (0, 120, 255), (255, 220, 0), (255, 0, 255), (0, 255, 255))


def write_preview(place: Path, shown: Demonstration, masks: Masks) -> str:
    """Each thing keeps one colour throughout, so that moving a boundary needs no new video."""
    names = [] if masks.missing else masks.names
    path = place / f"preview-{folder.digest(shown.fingerprint, names and masks.stamp)}.mp4"
    if path.exists() and not (names and masks.fresh):
        return path.name
    with atomic_path(path) as scratch, VideoWriter(scratch, _RATE, small=True) as video:
        for frame, rgb in enumerate(shown.pictures(range(len(shown.motion)))):
            video.add(_draw(rgb, masks, names, frame))
    for older in set(place.glob("preview-*.mp4")) - {path}:
        older.unlink()
    return path.name


def _draw(rgb: Rgb, masks: Masks, names: list[str], frame: int) -> Rgb:
    rgb, scale, labels = rgb.copy(), _HEIGHT / len(rgb), []
    for number, name in reversed(list(enumerate(names))):
        patch, colour = masks.track(frame, name).scene, _COLOURS[number % len(_COLOURS)]
        window = rgb[patch.window]
        window[patch.pixels] = window[patch.pixels] // 2 + np.array(colour, np.uint8) // 2
        labels.append((name, (4, 17 * number + 16), colour))
    width = max(2, round(rgb.shape[1] * scale / 2) * 2)
    small = np.asarray(cv2.resize(rgb, (width, _HEIGHT), interpolation=cv2.INTER_AREA), np.uint8)
    for name, corner, colour in labels:
        for ink, thickness in (((0, 0, 0), 3), (colour, 1)):
            cv2.putText(
                small, name, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.55, ink, thickness, cv2.LINE_AA
            )
    return small


def write_page(out: Path, source: Path, corrections: dict[int, Correction]) -> None:
    """The episodes stream into the page as data. It draws a screenful at a time."""
    template = Path(__file__).with_name(folder.REVIEW).read_text(encoding="utf-8")
    stream = jinja2.Template(template, autoescape=True).stream(
        source=source.name,
        out=str(out),
        limits={
            "kinds": [kind.value for kind in Kind],
            "name": MAX_NAME,
            "plan": MAX_PRIMITIVES,
            "rate": _RATE,
        },
        corrections={index: fix.written() for index, fix in corrections.items()},
        episodes=(_row(out, outcome) for outcome in folder.read_outcomes(out)),
    )
    with atomic_path(out / folder.REVIEW) as scratch:
        stream.dump(str(scratch), "utf-8")


def _row(out: Path, outcome: folder.Outcome) -> dict[str, Any]:
    place = folder.episode_folder(out, outcome.episode)
    hidden = {"version", "cell_id", "cameras", "fingerprint", "masks_key", "rules_digest"}
    row = outcome.model_dump(exclude=hidden) | {"primitives": [*map(str, outcome.primitives)]}
    if outcome.preview:
        row["preview"] = (place / outcome.preview).relative_to(out).as_posix()
    if outcome.length:
        motion = folder.load_arrays(place / folder.MOTION, only=("tool", "opening"))
        row["curves"] = [_curve(motion["tool"][:, 2, 3], 0.05), _curve(motion["opening"], 0.02)]
    return row


def _curve(values: Floats, least: float) -> list[int]:
    """From 0 to 99. A range under `least` is not blown up, or noise would look like motion."""
    points = np.interp(np.linspace(0, len(values) - 1, _CURVE), np.arange(len(values)), values)
    return [
        round(99 * point)
        for point in ((points - points.min()) / max(np.ptp(points), least)).tolist()
    ]
