"""Name to mask: finds each named thing in the scene camera's picture, or says why not."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, Protocol

from pydantic import Field

from leap_core.arrays import Mask
from leap_core.chat import Chat, open_chat
from leap_core.failures import InputError
from leap_core.files import Strict
from leap_core.values import Frame
from mask_tracker import shapes
from mask_tracker.gallery import SHIPPED_GALLERY
from mask_tracker.gallery_finder import GalleryFinder
from mask_tracker.names import NEAR, UPON, Name, not_found, share_of_colour, split_beside
from mask_tracker.qwen import Family, find_boxes
from mask_tracker.segmenter import Box, Segmenter
from mask_tracker.thing import Sighting

COLOUR_SHARE = 0.25

Matches = tuple[Name, list[Mask]]


class GrounderSettings(Strict):
    finder: Literal["gallery"] | Family = Field(
        default="gallery", description="What finds names: gallery, qwen2.5-vl or qwen3-vl"
    )
    gallery: str = Field(default="", description="Gallery of known things; empty for the shipped")
    finder_model: str = Field(default="", description="The Qwen model's name or folder")
    finder_url: str = Field(
        default="", description="An OpenAI-compatible server's /v1; empty runs Qwen in this process"
    )
    finder_timeout: float = Field(default=30.0, gt=0, le=600, description="For each name, s")
    segmenter: str = Field(
        default="facebook/sam2.1-hiera-tiny", description="SAM or SAM 2.1 model or folder"
    )
    segmenter_size: int = Field(
        default=256, ge=256, le=1024, multiple_of=256, description="Side of SAM 2.1's crop, px"
    )


class _Finder(Protocol):
    def __call__(self, texts: Sequence[str], frame: Frame) -> Iterator[Matches]:
        """For each name, what is left to decide about it and the masks that it could mean."""


class _QwenFinder:
    def __init__(self, chat: Chat, family: Family, segmenter: Segmenter) -> None:
        self._chat = chat
        self._family = family
        self._segmenter = segmenter

    def __call__(self, texts: Sequence[str], frame: Frame) -> Iterator[Matches]:
        for beside, thing in map(split_beside, texts):
            boxes = find_boxes(self._chat, self._family, thing, frame.rgb)
            masks = [self._segmenter.from_box(frame.rgb, box) for box in boxes]
            yield Name((thing,), beside=beside), masks


class Grounder:
    def __init__(self, settings: GrounderSettings) -> None:
        self._segmenter = Segmenter(settings.segmenter, settings.segmenter_size)
        self._finder: _Finder
        if settings.finder == "gallery":
            self._finder = GalleryFinder(Path(settings.gallery or SHIPPED_GALLERY), self._segmenter)
            return
        url, model, timeout = settings.finder_url, settings.finder_model, settings.finder_timeout
        if not model:
            raise InputError(f"the finder {settings.finder} needs a finder_model")
        self._finder = _QwenFinder(open_chat(model, url, timeout), settings.finder, self._segmenter)

    def find(
        self, names: Sequence[str], frame: Frame, chosen: Mapping[str, Box] | None = None
    ) -> list[Sighting]:
        """One sighting for each name. Raises `TaskError` if one is absent or ambiguous.

        `chosen` holds the clicks and boxes with which the user has settled some of the names.
        """
        matches = self.match(names, frame, chosen)
        return [_choose(text, *matches[text], frame) for text in names]

    def match(
        self, names: Sequence[str], frame: Frame, chosen: Mapping[str, Box] | None = None
    ) -> dict[str, Matches]:
        """What each name could mean. This much needs no depth."""
        matches: dict[str, Matches] = {
            text: (Name((text,)), [self._segmenter.from_box(frame.rgb, box)])
            for text, box in (chosen or {}).items()
            if text in names
        }
        if sought := [text for text in names if text not in matches]:
            matches.update(zip(sought, self._finder(sought, frame), strict=True))
        return matches


def _choose(text: str, name: Name, masks: list[Mask], frame: Frame) -> Sighting:
    found = [
        mask
        for mask in (shapes.solid(mask, frame) for mask in masks)
        if mask.sum() >= shapes.MIN_POINTS
        and (not name.colour or share_of_colour(frame.rgb[mask], name.colour) > COLOUR_SHARE)
    ]
    if not found:
        raise not_found(text, "the scene camera does not see one")
    if name.which:
        side = shapes.direction(name.which, frame)
        found = [max(found, key=lambda mask: frame.points(mask).mean(axis=0) @ side)]
    if len(found) > 1:
        raise not_found(text, f"I see {len(found)}, so say which, or show me with `leap point`")
    mask = found[0]
    if name.half:
        mask = shapes.half(mask, shapes.direction(name.half, frame), frame)
    if name.beside == UPON:
        mask = shapes.lying_on(mask, frame)
        if mask.sum() < shapes.MIN_POINTS:
            raise not_found(text, "the scene camera sees nothing there")
    if name.beside in ("", UPON):
        return Sighting(text, frame.points(mask), frame.rgb[mask])
    if name.beside == NEAR:
        spot = shapes.nearest_free_spot(mask, frame)
    else:
        spot = shapes.free_spot(frame.points(mask), shapes.direction(name.beside, frame), frame)
    if spot is None:
        raise not_found(text, "the camera sees no free, level spot there")
    return Sighting(text, spot, None)
