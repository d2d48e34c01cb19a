"""Boxes for a name from Qwen2.5-VL or Qwen3-VL, which count their coordinates differently."""

import json
import re
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from leap_core.arrays import Rgb
from leap_core.chat import Chat, unfenced
from leap_core.web import ServerError
from mask_tracker.names import not_found
from mask_tracker.segmenter import Box

Family = Literal["qwen2.5-vl", "qwen3-vl"]
_QWEN2_STRIDE = 28  # px
_MAX_PIXELS = 1280 * 28 * 28  # a usual cap in servers, past which they would resize unseen
_QWEN3_RANGE = 1000


class _Found(BaseModel, extra="ignore"):
    bbox_2d: Annotated[
        list[Annotated[int, Field(ge=0, le=9999)]], Field(min_length=4, max_length=4)
    ]


_REPLY = TypeAdapter(Annotated[list[_Found], Field(max_length=6)])
_SCHEMA = _REPLY.json_schema()
_SCHEMA["$defs"]["_Found"]["additionalProperties"] = False


def find_boxes(chat: Chat, family: Family, name: str, rgb: Rgb) -> list[Box]:
    size = np.array(rgb.shape[1::-1])
    # Qwen2.5-VL answers in pixels of the picture as resized, so it must be left nothing to resize.
    shrink = min(1.0, (_MAX_PIXELS / size.prod()) ** 0.5)
    sent = np.maximum(1, size * shrink // _QWEN2_STRIDE).astype(int) * _QWEN2_STRIDE
    picture = np.asarray(cv2.resize(rgb, tuple(sent), interpolation=cv2.INTER_AREA), np.uint8)
    plain = json.dumps(re.sub(r"[<>|]", " ", name))  # no special token can hide in it
    prompt = (
        f"Locate {plain} in this picture of a robot's table. Answer with a JSON list that has one "
        '{"bbox_2d": [x1, y1, x2, y2]} for each match, or with [] if there is none.'
    )
    try:
        reply = chat.ask([picture, prompt], _SCHEMA)
    except ServerError as error:
        raise not_found(name, str(error)) from error
    extent = sent if family == "qwen2.5-vl" else np.full(2, _QWEN3_RANGE)
    try:
        found = _REPLY.validate_json(unfenced(reply))
    except ValidationError as error:
        raise not_found(name, f"the model's reply is no list of boxes: {reply[:200]!r}") from error
    boxes = []
    for item in found:
        low, high = np.reshape(item.bbox_2d, (2, 2)) / extent
        if (low >= np.minimum(high, 1)).any() or (high > 1.02).any():
            raise not_found(name, f"{item.bbox_2d} is no box in {family}'s coordinates")
        boxes.append(Box(*(low * size).tolist(), *(np.minimum(high, 1) * size).tolist()))
    return list(dict.fromkeys(boxes))
