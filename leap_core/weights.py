"""Our safetensors files, which say what they are and which version of their format they use."""

from pathlib import Path
from typing import TypeVar

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from leap_core import provenance
from leap_core.failures import InputError
from leap_core.files import atomic_path, describe

Header = TypeVar("Header", bound=BaseModel)
_KEY = "leap_ros"


def save_weights(path: Path, tensors: dict[str, torch.Tensor], header: BaseModel) -> None:
    with atomic_path(path) as scratch:
        contiguous = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        save_file(contiguous, scratch, {_KEY: header.model_dump_json()})
        scratch.chmod(0o644)


def load_weights(path: Path, schema: type[Header]) -> tuple[dict[str, torch.Tensor], Header]:
    kind = schema.model_fields["format"].default
    try:
        with safe_open(path, "pt") as file:
            header = schema.model_validate_json((file.metadata() or {}).get(_KEY, "{}"))
            if "format" not in header.model_fields_set:
                raise InputError(f"{path} is not a {kind} file")
            provenance.note(path)
            return {name: file.get_tensor(name) for name in file.keys()}, header  # noqa: SIM118
    except ValidationError as error:
        raise InputError(f"{path} is not a {kind} file that we read: {describe(error)}") from error
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is missing, cut short or not safetensors: {error}") from error
