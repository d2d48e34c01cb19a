"""`leap point`, `snapshot` and `teach`: showing the grounder what a name means."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from leap_core.commands import Json, console, finish
from leap_core.failures import InputError
from leap_tools.options import Namespace

Where = Annotated[list[float], Argument(help="A pixel, X Y, or a box, LEFT TOP RIGHT BOTTOM.")]
_CLICK_TIMEOUT = 120.0  # s


def _corners(numbers: Sequence[float]) -> list[float]:
    if len(numbers) not in (2, 4):
        raise InputError("give a pixel as X Y, or a box as LEFT TOP RIGHT BOTTOM")
    return [*numbers, *numbers][:4]


def point(
    name: str,
    where: Annotated[list[float] | None, Argument(help="X Y, or LEFT TOP RIGHT BOTTOM.")] = None,
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Say which thing NAME means. Without numbers, click it on `overlay` in rqt_image_view."""
    from leap_core.ros import topics
    from leap_ros.srv import PointAt
    from leap_tools.client import Client

    with Client(namespace) as client:
        if not where:
            console.print(f"Click the {name}, with rqt_image_view publishing {topics.CLICKS.name}")
            click = client.next_message(topics.CLICKS, timeout=_CLICK_TIMEOUT)
            where = [click.x, click.y]
        answer = client.call(
            PointAt, topics.POINT_AT, PointAt.Request(name=name, box=_corners(where))
        )
    result = {"success": answer.success, "message": answer.message}
    finish(result, as_json, answer.message, success=answer.success)


def snapshot(
    picture: Annotated[Path, Argument(help="The file to write, such as scene.png.")],
    namespace: Namespace = "",
    as_json: Json = False,
) -> None:
    """Save what the running graph's scene camera sees, for `teach` or `plan --image`."""
    from leap_core.pictures import write_picture
    from leap_core.ros import convert, topics
    from leap_tools.client import Client

    if picture.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{picture} must end in .png or .jpg")
    with Client(namespace) as client:
        rgb = convert.from_colour(client.next_message(topics.SCENE_COLOUR))
    write_picture(picture, rgb)
    finish({"picture": str(picture)}, as_json, f"Wrote {picture}, {rgb.shape[1]}×{len(rgb)}.")


def teach(
    name: str,
    picture: Path,
    where: Where,
    gallery: Annotated[Path, Option(help="Created from the shipped one if it does not exist.")],
    as_json: Json = False,
) -> None:
    """Teach the CPU grounder a thing from a picture of it in the cell."""
    from leap_core.canonical import masked_image
    from leap_core.pictures import read_picture, write_picture
    from leap_core.values import Patch
    from mask_tracker import teaching
    from mask_tracker.segmenter import Box

    rgb, preview = read_picture(picture), gallery.with_name(f"{gallery.stem}-taught.png")
    mask = teaching.teach(name, rgb, Box(*_corners(where)), gallery)
    write_picture(preview, masked_image(rgb, Patch(0, 0, mask), None))
    text = f"Taught. Check the mask in {preview}, and set mask_tracker's `gallery` to {gallery}."
    finish({"gallery": str(gallery), "preview": str(preview)}, as_json, text)
