"""Picture files."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from leap_core.arrays import Rgb
from leap_core.files import atomic_path


def read_picture(path: Path) -> Rgb:
    """Upright, as a viewer shows it."""
    with Image.open(path) as image:
        return np.array(ImageOps.exif_transpose(image).convert("RGB"))


def write_picture(path: Path, rgb: Rgb) -> None:
    with atomic_path(path) as scratch:
        Image.fromarray(rgb).save(scratch)
