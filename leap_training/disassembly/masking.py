"""The expensive stage: grounds an episode's things and tracks them through every frame."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import mask_tracker
from leap_core.failures import InputError, TaskError
from leap_core.values import Frame, Track
from leap_core.web import ServerError
from leap_training.disassembly.settings import Settings
from leap_training.readers.demonstration import Demonstration, reading
from leap_training.segments.folder import digest
from leap_training.segments.masks import Masks

if TYPE_CHECKING:
    from mask_tracker.grounder import Grounder

_VERSION = 1


class Masker:
    """Models load when the first episode needs them."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __call__(self, demonstration: Demonstration, names: Sequence[str], cache: Path) -> Masks:
        key = digest(_VERSION, self._identity, demonstration.fingerprint)
        with suppress(InputError):
            known = Masks.load(cache)
            # One name that is not found fails them all, so a failure says nothing about fewer.
            covers = set(names) == set(known.names) if known.missing else {*names} <= {*known.names}
            if known.key == key and covers and not self._settings.retrack:
                return known
        if not self._settings.masks:
            return Masks.none("", [], "They were not asked for.")
        masks = self.track(demonstration, names, key)
        masks.save(cache)
        return masks

    def track(self, demonstration: Demonstration, names: Sequence[str], key: str = "") -> Masks:
        if demonstration.scene is None:
            return Masks.none(key, names, demonstration.no_video)
        try:
            return Masks.of(key, self._with_depth(demonstration, names))
        except TaskError as error:
            if isinstance(error.__cause__, ServerError):  # no fault of this episode
                raise InputError(str(error.__cause__)) from error
            return Masks.none(key, names, error.text)

    def _with_depth(
        self, demonstration: Demonstration, names: Sequence[str]
    ) -> Iterator[list[Track]]:
        from mask_tracker.task_masks import TaskMasks

        masks = None
        for frame, (scene, wrist) in enumerate(_frames(demonstration)):
            arm = demonstration.motion.arm(frame)
            masks = masks or TaskMasks(self._grounder, names, {}, scene, arm)
            yield masks.update(scene, wrist, arm)

    @cached_property
    def _identity(self) -> str:
        settings = self._settings
        if settings.finder != "gallery":
            return digest(settings.finder, settings.vlm)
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


def _frames(demonstration: Demonstration) -> Iterator[tuple[Frame, Frame]]:
    with reading():
        yield from demonstration.frames() if demonstration.frames else ()
