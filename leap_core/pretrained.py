"""Loads transformers models by name or folder, without the network once they are cached.

Importing transformers takes seconds, so the loop's modules do that only where they load a model.
"""

from functools import cache
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from leap_core import provenance
from leap_core.failures import InputError

_FILES = ["*.json", "*.txt", "*.jinja", "model*.safetensors"]


def model_folder(name: str) -> Path:
    """The folder of a model given by path or hub name. Only the first use needs the network."""
    folder = Path(name).expanduser()
    folder = folder if folder.is_dir() else _from_hub(name)
    provenance.note(*folder.glob("*.safetensors"))
    return folder


@cache
def _from_hub(name: str) -> Path:
    try:
        try:
            cached = Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
            if any(cached.glob("model*.safetensors")):  # an interrupted download lacks them
                return cached
        except LocalEntryNotFoundError:
            pass
        return Path(snapshot_download(name, allow_patterns=_FILES))
    except (OSError, ValueError) as error:
        raise InputError(f"the model {name} is no folder and cannot be fetched: {error}") from error


def load_pretrained(kind: Any, name: str, **options: Any) -> Any:
    """A model, configuration, tokenizer or processor, or an `InputError` that says why not."""
    from transformers.utils import logging

    folder, verbosity = model_folder(name), logging.get_verbosity()
    logging.set_verbosity_error()  # its warnings alarm over sound files; we check for ourselves
    is_network = hasattr(kind, "forward") or kind.__name__.startswith("AutoModel")
    try:
        if not is_network:
            return kind.from_pretrained(folder, **options)
        _require_own_type(kind, folder)
        options |= {"use_safetensors": True, "output_loading_info": True}
        network, report = kind.from_pretrained(folder, **options)
        # transformers would leave these at random and carry on. Nothing here reads a pooler.
        if absent := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
            raise ValueError(f"it lacks {min(absent)}")
    except Exception as error:  # each format's reader has errors of its own
        reason = str(error).strip()[:300]
        raise InputError(f"{name} is cut short, or is no {kind.__name__}: {reason}") from error
    finally:
        logging.set_verbosity(verbosity)
    return network


def _require_own_type(kind: Any, folder: Path) -> None:
    """From another model's configuration, a class would build its default size: gigabytes."""
    from transformers import PreTrainedConfig

    found = PreTrainedConfig.get_config_dict(folder)[0].get("model_type", "")
    own = getattr(getattr(kind, "config_class", None), "model_type", "")
    if not found.startswith(own):  # sam2_video holds a sam2
        raise ValueError(f"its model_type is {found or 'not given'}, not {own}")
