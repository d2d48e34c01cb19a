"""Loads transformers models by name or folder, without the network once they are cached."""

from typing import Any

from leap_core.vlm.model import model_folder


def load_pretrained(kind: Any, name: str, **options: Any) -> Any:
    return kind.from_pretrained(model_folder(name), **options)
