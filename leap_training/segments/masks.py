"""Every named thing's track through one episode. It knows nothing of boundaries."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leap_core.values import Patch, Track
from leap_training.segments.folder import Arrays, MaskKind, digest, load_arrays, save_arrays

_BUT_PATCHES = ("key", "missing", "names", "points", "scores")


class Masks:
    """Arrays run over frames, then names; a patch's also over the scene and the wrist camera."""

    def __init__(self, arrays: Arrays, *, fresh: bool = True) -> None:
        self.fresh = fresh  # made in this run
        self._arrays = arrays
        self.key = str(arrays["key"])  # of all that went into them, but for the names
        self.missing = str(arrays["missing"])  # the reason, if they are
        self.names: list[str] = arrays["names"].tolist()

    @classmethod
    def none(cls, key: str, names: Sequence[str], reason: str) -> "Masks":
        return cls({"key": np.array(key), "missing": np.array(reason), "names": np.array(names)})

    @classmethod
    def of(cls, key: str, frames: Iterable[Sequence[Track]]) -> "Masks":
        points, scores, boxes, bits = [], [], [], []
        for tracks in frames:
            points.append(np.array([track.points for track in tracks], np.float32))
            scores.append([(track.confidence, track.age) for track in tracks])
            patches = [patch for track in tracks for patch in (track.scene, track.wrist)]
            boxes.append([(patch.left, patch.top, *patch.pixels.shape) for patch in patches])
            bits += [np.packbits(patch.pixels) for patch in patches]
        arrays: Arrays = {
            "points": np.array(points),
            "scores": np.array(scores, np.float32),
            "boxes": np.array(boxes, np.int64).reshape(len(boxes), -1, 2, 4),
            "bits": np.concatenate(bits),
        }
        return cls(cls.none(key, [track.name for track in tracks], "")._arrays | arrays)

    @classmethod
    def load(cls, path: Path, *, patches: bool = True) -> "Masks":
        return cls(load_arrays(path, None if patches else _BUT_PATCHES), fresh=False)

    def save(self, path: Path) -> None:
        save_arrays(path, self._arrays)

    @property
    def stamp(self) -> str:
        return digest(self.key, self.names, self.kind)

    @property
    def kind(self) -> MaskKind:
        return "none" if self.missing else "depth" if self._arrays["points"].size else "video"

    def points(self, name: str) -> NDArray[np.float32]:
        return self._arrays["points"][:, self.names.index(name)]

    def confidences(self, name: str) -> NDArray[np.float32]:
        return self._arrays["scores"][:, self.names.index(name), 0]

    def track(self, frame: int, name: str) -> Track:
        if self.missing:
            return Track(name, np.empty((0, 3)), confidence=0.0)
        place = frame, self.names.index(name)
        confidence, age = self._arrays["scores"][place].tolist()
        points = self._arrays["points"][place].astype(float)
        if "bits" not in self._arrays:
            return Track(name, points, confidence, age)
        scene, wrist = (self._patch((*place, camera)) for camera in (0, 1))
        return Track(name, points, confidence, age, scene, wrist)

    def _patch(self, place: tuple[int, int, int]) -> Patch:
        left, top, height, width = self._arrays["boxes"][place].tolist()
        packed = self._arrays["bits"][self._starts[place] :][: (height * width + 7) // 8]
        pixels = np.unpackbits(packed, count=height * width).view(bool)
        return Patch(left, top, pixels.reshape(height, width))

    @cached_property
    def _starts(self) -> NDArray[Any]:
        sizes = (self._arrays["boxes"][..., 2:].prod(axis=-1) + 7) // 8
        return np.asarray(sizes.cumsum().reshape(sizes.shape) - sizes)
