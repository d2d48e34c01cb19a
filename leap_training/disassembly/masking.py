"""The expensive stage: grounds an episode's things and tracks them through every frame."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

import mask_tracker
from leap_core.arrays import Rgb
from leap_core.failures import InputError, TaskError
from leap_core.primitives import RELEASES, RESHAPES, Primitive, named_things
from leap_core.values import Track
from leap_core.web import ServerError
from leap_training.disassembly.settings import Settings, model_stamp
from leap_training.readers.demonstration import Demonstration
from leap_training.segments.edits import Shares
from leap_training.segments.folder import digest
from leap_training.segments.masks import Masks
from leap_training.segments.replay import recording_of
from primitive_assembler.boundaries import find_boundaries
from primitive_assembler.rules import Rules, rules_path

if TYPE_CHECKING:
    from mask_tracker.grounder import Grounder
    from mask_tracker.heavy.interface import HeavyTracker
    from mask_tracker.segmenter import Box

_VERSION = 1  # a release that tracks differently raises this
_NEXT_FRAME = 0.001  # s after which a second look counts, however long it really takes
Plan = tuple[Primitive, ...]
Boxes = Mapping[str, Shares]


class Masker:
    """Models load when the first episode needs them."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __call__(self, shown: Demonstration, plan: Plan, boxes: Boxes, cache: Path) -> Masks:
        settings, names = self._settings, named_things(plan)
        if shown.scene is None or not settings.masks:
            return Masks.none("", [], shown.no_video if settings.masks else "None were asked for.")
        inputs: list[object] = [_VERSION, self._identity, shown.fingerprint, *sorted(boxes.items())]
        if not shown.frames:
            inputs += [settings.tracker, model_stamp(settings.tracker_weights)]
        elif cues := _cues(shown, plan):
            inputs += [plan, cues]
        key = digest(*inputs)
        with suppress(InputError, KeyError):
            known = Masks.load(cache)
            # One name that is not found fails them all, so a failure says nothing about fewer.
            covers = {*names} == {*known.names} if known.missing else {*names} <= {*known.names}
            if known.key == key and covers and not settings.retrack:
                return known
        masks = self.track(shown, plan, boxes, key)
        masks.save(cache)
        return masks

    def track(self, shown: Demonstration, plan: Plan, boxes: Boxes, key: str = "") -> Masks:
        follow = self._with_depth if shown.frames else self._without_depth
        try:
            return Masks.of(key, follow(shown, plan, boxes))
        except TaskError as error:
            if isinstance(error.__cause__, ServerError):  # no fault of this episode
                raise InputError(str(error.__cause__)) from error
            return Masks.none(key, named_things(plan), error.text)

    def _with_depth(self, shown: Demonstration, plan: Plan, boxes: Boxes) -> Iterator[list[Track]]:
        from mask_tracker.task_masks import TaskMasks

        masks, names, cues = None, named_things(plan), _cues(shown, plan)
        for frame, (arm, scene, wrist) in enumerate(shown.observations()):
            if masks is None:
                chosen = _in_pixels(boxes, scene.rgb)
                masks = TaskMasks(self._grounder, names, chosen, scene, arm, None, _NEXT_FRAME)
                masks.follow(plan if cues else ())
            masks.done = bisect_right(cues, frame)
            tracks = {track.name: track for track in masks.update(scene, wrist, arm)}
            yield [tracks[name] for name in names]

    def _without_depth(
        self, shown: Demonstration, plan: Plan, boxes: Boxes
    ) -> Iterator[list[Track]]:
        from leap_training.disassembly.flat_masks import first_masks, follow

        (rgb,), names = shown.pictures([0]), named_things(plan)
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


def _cues(shown: Demonstration, plan: Plan) -> tuple[int, ...]:
    """Rough ends, for a plan that changes a later target: it opens a drawer, or fills a plate.

    The tracker then looks at that target again, as it does live. The ends come from the motion
    and the shipped rules alone, so that other rules or corrected ends need no new tracking.
    """
    if not any(
        (first.kind in RESHAPES and later.target == first.object)
        or (first.kind in RELEASES and later.target == first.target != "")
        for first, later in combinations(plan, 2)
    ):
        return ()
    recording = recording_of(shown.motion, Masks.none("", [], "There are none yet."))
    return find_boundaries(recording, plan, Rules(rules_path(""))).ends[: len(plan) - 1]


def _in_pixels(boxes: Boxes, rgb: Rgb) -> dict[str, "Box"]:
    from mask_tracker.segmenter import Box

    height, width = rgb.shape[0] - 1, rgb.shape[1] - 1
    return {
        name: Box(left * width, top * height, right * width, bottom * height)
        for name, (left, top, right, bottom) in boxes.items()
    }
