"""`leap track`: follows the objects of one mask through any video."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from leap_core.commands import Json, console, finish
from leap_core.failures import InputError

DEFAULT_SIZE = 384


def track(
    frames: Annotated[Path, Argument(help="A video, or a folder of frames.")],
    mask: Annotated[Path, Option(help="The first frame's mask: a value or colour an object.")],
    out: Annotated[Path, Option(help="Folder for the masks, one PNG a frame.")],
    tracker: Annotated[str, Option(help="sam2 or cutie.")] = "sam2",
    weights: Annotated[str, Option(help="Its model name, folder or file.")] = "",
    size: Annotated[int, Option(min=128, max=1024, help="What it sees, px.")] = DEFAULT_SIZE,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
    every_frame: Annotated[bool, Option("--every-frame", help="Not on keyframes only.")] = False,
    as_json: Json = False,
) -> None:
    """Track the objects of a mask through a video."""
    from rich.progress import track as with_progress

    from leap_tools.track_files import MaskFile, read_frames

    if size % 32:
        raise InputError(f"--size must be a multiple of 32, and {size} is not")
    if out.resolve() == frames.resolve():
        raise InputError(f"--out must not be {frames}: the masks would replace or join its frames")
    first = MaskFile(mask)
    pictures = _of_size(read_frames(frames, skip=mask), first.masks.shape[1:], mask)
    name, rgb = next(pictures)
    out.mkdir(parents=True, exist_ok=True)

    # After the checks, because these take seconds.
    from mask_tracker.heavy.loading import load_heavy
    from mask_tracker.video_tracker import TOLERANCE, VideoTracker

    heavy = load_heavy(tracker, weights, size, device)
    follower = VideoTracker(heavy, rgb, first.masks, 0.0 if every_frame else TOLERANCE)
    first.write(out / f"{name}.png", first.masks)
    count = 1
    for name, rgb in with_progress(pictures, "Tracking", console=console):
        first.write(out / f"{name}.png", follower.step(rgb))
        count += 1
    result = {"frames": count, "keyframes": follower.keyframes, "objects": len(first.masks)}
    finish(result, as_json, f"{count} masks are in {out}; {follower.keyframes} were keyframes.")


def _of_size(
    pictures: Iterator[tuple[str, Any]], shape: tuple[int, ...], mask: Path
) -> Iterator[tuple[str, Any]]:
    for name, rgb in pictures:
        height, width = rgb.shape[:2]
        if (height, width) != shape:
            raise InputError(
                f"frame {name} is {width}×{height}, but {mask} is {shape[1]}×{shape[0]}"
            )
        yield name, rgb
