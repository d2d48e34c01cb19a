"""The expensive stage: grounds an episode's things and tracks them through every frame."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import mask_tracker
from leap_core.arrays import Rgb
from leap_core.failures import InputError, TaskError
from leap_core.values import Track
from leap_core.web import ServerError
from leap_training.disassembly.settings import Settings, model_stamp
from leap_training.readers.demonstration import Demonstration
from leap_training.segments.edits import Shares
from leap_training.segments.folder import digest
from leap_training.segments.masks import Masks

if TYPE_CHECKING:
    from mask_tracker.grounder import Grounder
    from mask_tracker.heavy.interface import HeavyTracker
    from mask_tracker.segmenter import Box

_VERSION = 1  # a release that tracks differently raises this


class Masker:
    """Models load when the first episode needs them."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __call__(
        self, shown: Demonstration, names: Sequence[str], boxes: Mapping[str, Shares], cache: Path
    ) -> Masks:
        settings = self._settings
        if shown.scene is None or not settings.masks:
            return Masks.none("", [], shown.no_video if settings.masks else "None were asked for.")
        flat = () if shown.frames else (settings.tracker, model_stamp(settings.tracker_weights))
        key = digest(_VERSION, self._identity, shown.fingerprint, *flat, *sorted(boxes.items()))
        with suppress(InputError, KeyError):
            known = Masks.load(cache)
            # One name that is not found fails them all, so a failure says nothing about fewer.
            covers = {*names} == {*known.names} if known.missing else {*names} <= {*known.names}
            if known.key == key and covers and not settings.retrack:
                return known
        masks = self.track(shown, names, boxes, key)
        masks.save(cache)
        return masks

    def track(
        self, shown: Demonstration, names: Sequence[str], boxes: Mapping[str, Shares], key: str = ""
    ) -> Masks:
        follow = self._with_depth if shown.frames else self._without_depth
        try:
            return Masks.of(key, follow(shown, names, boxes))
        except TaskError as error:
            if isinstance(error.__cause__, ServerError):  # no fault of this episode
                raise InputError(str(error.__cause__)) from error
            return Masks.none(key, names, error.text)

    def _with_depth(
        self, shown: Demonstration, names: Sequence[str], boxes: Mapping[str, Shares]
    ) -> Iterator[list[Track]]:
        from mask_tracker.task_masks import TaskMasks

        masks = None
        for arm, scene, wrist in shown.observations():
            masks = masks or TaskMasks(
                self._grounder, names, _in_pixels(boxes, scene.rgb), scene, arm
            )
            yield masks.update(scene, wrist, arm)

    def _without_depth(
        self, shown: Demonstration, names: Sequence[str], boxes: Mapping[str, Shares]
    ) -> Iterator[list[Track]]:
        from leap_training.disassembly.flat_masks import first_masks, follow

        (rgb,) = shown.pictures([0])
        first = first_masks(self._grounder, names, _in_pixels(boxes, rgb), rgb)
        return follow(
            self._heavy, names, first, shown.pictures(range(len(shown.motion))), shown.fps
        )

    @cached_property
    def _identity(self) -> str:
        settings = self._settings
        if settings.finder != "gallery":
            return digest(settings.finder, model_stamp(settings.vlm))
        shipped = Path(mask_tracker.__file__).with_name("gallery.safetensors")
        return digest(Path(settings.gallery or shipped))

    @cached_property
    def _grounder(self) -> "Grounder":
        from mask_tracker.grounder import Grounder, GrounderSettings

        settings = self._settings
        return Grounder(
            GrounderSettings(
                finder=settings.finder,
                gallery=settings.gallery,
                finder_model=settings.vlm,
                finder_url=settings.vlm_url,
                finder_timeout=settings.vlm_timeout,
            )
        )

    @cached_property
    def _heavy(self) -> "HeavyTracker":
        from leap_tools.track import DEFAULT_SIZE
        from mask_tracker.heavy.loading import load_heavy

        return load_heavy(
            self._settings.tracker, self._settings.tracker_weights, DEFAULT_SIZE, "auto"
        )


def _in_pixels(boxes: Mapping[str, Shares], rgb: Rgb) -> dict[str, "Box"]:
    from mask_tracker.segmenter import Box

    height, width = rgb.shape[0] - 1, rgb.shape[1] - 1
    return {
        name: Box(left * width, top * height, right * width, bottom * height)
        for name, (left, top, right, bottom) in boxes.items()
    }
