"""Our safetensors files, which say what they are and which version of their format they use."""

from pathlib import Path
from typing import TypeVar, get_args

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from leap_core import provenance
from leap_core.failures import InputError
from leap_core.files import atomic_path, describe

Header = TypeVar("Header", bound=BaseModel)
_KEY = "leap_ros"


class _Kind(BaseModel):
    format: str = ""


def save_weights(path: Path, tensors: dict[str, torch.Tensor], header: BaseModel) -> None:
    with atomic_path(path) as scratch:
        contiguous = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
        save_file(contiguous, scratch, {_KEY: header.model_dump_json()})
        scratch.chmod(0o644)


def load_weights(path: Path, schema: type[Header]) -> tuple[dict[str, torch.Tensor], Header]:
    field = schema.model_fields["format"]
    kind = field.default
    try:
        with safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get(_KEY, "{}")
            found = _Kind.model_validate_json(text).format
            if not found or found not in (get_args(field.annotation) or [found]):
                raise InputError(f"{path} is not a {kind} file" + f", but a {found}" * bool(found))
            header = schema.model_validate_json(text)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except ValidationError as error:
        raise InputError(f"{path} is not a {kind} file that we read: {describe(error)}") from error
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is missing, cut short or not safetensors: {error}") from error
    provenance.note(path)
    return tensors, header


def fill_network(network: torch.nn.Module, tensors: dict[str, torch.Tensor], path: Path) -> None:
    """Put in the `tensors` that came from `path`, or raise an `InputError` that names it."""
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{path} holds another network: {str(error)[:300]}") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path} holds weights that are not finite")
