"""Loads transformers models by name or folder, without the network once they are cached."""

from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from leap_core import provenance
from leap_core.failures import InputError


def model_folder(name: str) -> Path:
    """The folder of a model given by path or hub name. Only the first use needs the network."""
    folder = _locate(name)
    provenance.note(*folder.glob("*.safetensors"))
    return folder


def _locate(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    files = ["*.json", "*.txt", "*.jinja", "model*.safetensors"]
    try:
        try:
            cached = Path(snapshot_download(name, allow_patterns=files, local_files_only=True))
            if any(cached.glob("model*.safetensors")):  # an interrupted download lacks them
                return cached
        except LocalEntryNotFoundError:
            pass
        return Path(snapshot_download(name, allow_patterns=files))
    except (OSError, ValueError) as error:
        raise InputError(f"the model {name} is no folder and cannot be fetched: {error}") from error


def load_pretrained(kind: Any, name: str, **options: Any) -> Any:
    return kind.from_pretrained(model_folder(name), **options)
