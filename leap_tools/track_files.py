"""The files of `leap track`: a video or a folder of frames, and masks with several objects."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from leap_core.arrays import Mask, Rgb
from leap_core.failures import InputError
from leap_core.files import atomic_path
from leap_core.video import read_video

_PICTURES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
_MOST_OBJECTS = 16


class MaskFile:
    """The objects in a mask file. Other masks can be written with the same value for each."""

    def __init__(self, path: Path) -> None:
        image = _open(path)
        if image.mode not in ("P", "L", "I;16", "RGB"):
            black = Image.new("RGBA", image.size, "black")
            flat = Image.alpha_composite(black, image.convert("RGBA"))
            image = flat.convert("L" if image.mode in ("1", "LA") else "RGB")
        self._palette = image.getpalette()
        pixels = np.asarray(image)
        planes = np.atleast_3d(pixels)
        codes = planes @ 256 ** np.arange(planes.shape[2])
        used, examples = np.unique(codes, return_index=True)
        values = pixels.reshape(-1, *pixels.shape[2:])[examples]
        background = self._background(used)
        self._empty = np.full_like(pixels, background)
        self._values = values[used != background]
        if not len(self._values):
            raise InputError(f"{path} marks no object: all of it is background")
        if len(self._values) > _MOST_OBJECTS:
            raise InputError(
                f"{path} has {len(self._values)} values besides its background, and at most "
                f"{_MOST_OBJECTS} objects are tracked. Is it a JPEG, or are its edges smoothed?"
            )
        self.masks: Mask = codes == used[used != background, None, None]

    def _background(self, used: np.ndarray[tuple[int], np.dtype[np.int64]]) -> int:
        """Zero, unless an editor has put black elsewhere in the palette."""
        palette = self._palette or []
        black = [index for index in used if palette[3 * index : 3 * index + 3] == [0, 0, 0]]
        return int(min(black, default=0))

    def write(self, path: Path, masks: Mask) -> None:
        pixels = self._empty.copy()
        for number in np.argsort(-masks.sum(axis=(1, 2))):  # a smaller object stays on top
            pixels[masks[number]] = self._values[number]
        image = Image.fromarray(pixels)
        if self._palette:
            image.putpalette(self._palette)
        with atomic_path(path) as scratch:
            image.save(scratch, "PNG")


def read_frames(source: Path, skip: Path | None = None) -> Iterator[tuple[str, Rgb]]:
    """Each frame with the name for its mask. Raises `InputError` rather than yield none."""
    if source.is_dir():
        for path in picture_files(source, skip):
            yield path.stem, np.asarray(_open(path).convert("RGB"))
        return
    if not source.is_file():
        raise InputError(f"there is no video or folder {source}")
    count = 0
    try:
        for count, rgb in enumerate(read_video(source.resolve()), 1):
            yield f"{count - 1:05}", rgb
    except (av.FFmpegError, IndexError) as error:  # the latter for a file without a video stream
        raise InputError(f"{source} cannot be read as video at frame {count}: {error}") from error
    if not count:
        raise InputError(f"{source} has no frames")


def picture_files(folder: Path, skip: Path | None = None) -> list[Path]:
    """In natural order: 9.png comes before 10.png."""
    paths = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in _PICTURES
        and not path.name.startswith(".")
        and not (skip and path.resolve() == skip.resolve())
    ]
    if not paths:
        raise InputError(f"{folder} holds no pictures ({', '.join(_PICTURES)})")
    stem, count = Counter(path.stem for path in paths).most_common(1)[0]
    if count > 1:
        raise InputError(f"{folder} has {count} frames called {stem}, which would share one mask")
    return sorted(paths, key=_natural)


def _natural(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _open(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            return ImageOps.exif_transpose(image)  # upright, as whoever drew the mask saw it
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as a picture: {error}") from error
