"""Picture files."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from leap_core.arrays import Rgb
from leap_core.failures import InputError
from leap_core.files import atomic_path


def read_picture(path: Path) -> Rgb:
    """Upright, as a viewer shows it."""
    try:
        with Image.open(path) as image:
            return np.array(ImageOps.exif_transpose(image).convert("RGB"))
    # Pillow raises `SyntaxError` for a broken PNG.
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} is no picture: {error}") from error


def write_picture(path: Path, rgb: Rgb) -> None:
    with atomic_path(path) as scratch:
        Image.fromarray(rgb).save(scratch)
