"""Builds `rf-cutie`'s network, and finds or fetches its weights."""

import hashlib
import pickle
import shutil
import warnings
from functools import partial
from http.client import HTTPException
from importlib.resources import files
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.request import urlopen

import torch
import yaml
from cutie.model.cutie import CUTIE
from cutie.model.utils import resnet
from omegaconf import OmegaConf

from leap_core import provenance
from leap_core.failures import InputError
from leap_core.files import atomic_path

# The authors' release and its MD5, as `cutie.utils.download_models` lists them.
RELEASE = "https://github.com/hkchengrex/Cutie/releases/download/v1.0/cutie-base-mega.pth"
RELEASE_MD5 = "a6071de6136982e396851903ab4c083a"
_FILE_NAME = "cutie-base-mega.pth"
_TIMEOUT = 30  # s of silence
_UNUSED = ("aux_computer.", "inv_freq", "num_batches_tracked")  # for training, or computed

warnings.filterwarnings("ignore", r"`torch\.cuda\.amp\.autocast", FutureWarning)


def stock_config() -> Any:
    """The authors' evaluation settings for short videos. Read directly, so Hydra is not needed."""
    folder = files("cutie.config")
    settings = yaml.safe_load((folder / "eval_config.yaml").read_text())
    model = yaml.safe_load((folder / "model" / "base.yaml").read_text())
    return OmegaConf.create(settings | {"model": model, "mem_every": 5, "use_long_term": False})


def blank_network() -> Any:
    # CUTIE would download ImageNet weights that its checkpoint then overwrites.
    def untrained(build: Any, *, extra_dim: int = 0, **_: object) -> Any:
        return build(pretrained=False, extra_dim=extra_dim)

    builders = {
        name: partial(untrained, getattr(resnet, name)) for name in ("resnet18", "resnet50")
    }
    with patch.multiple(resnet, create=False, **builders):  # type: ignore[call-overload]
        return CUTIE(stock_config()).eval().requires_grad_(False)


def random_network() -> Any:
    """For timing and for comparing implementations. It tracks nothing."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = blank_network()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.weight.mul_(0.2)  # at full scale the activations overflow
    # As drawn, every probability is nearly the same, and a wrong implementation would agree too.
    head = network.mask_decoder.pred
    head.weight.sub_(head.weight.mean()).mul_(50)
    return network


def load_network(weights: str) -> Any:
    """From a checkpoint, a folder that holds the released one, or if empty the release itself."""
    path = Path(weights).expanduser() if weights else fetch(Path(torch.hub.get_dir()) / "cutie")
    path = path / _FILE_NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"there are no Cutie weights at {path}; they are published at {RELEASE}")
    provenance.note(path)
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError) as error:
        raise InputError(f"{path} is cut short, or holds something other than tensors") from error
    network = blank_network()
    try:
        absent = network.load_state_dict(state, strict=False).missing_keys
    except (RuntimeError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a checkpoint of Cutie base: {error}") from error
    # Cutie's own loader would leave these at random and carry on.
    if needed := [key for key in absent if not any(part in key for part in _UNUSED)]:
        raise InputError(f"{path} is not a checkpoint of Cutie base: it lacks {needed[0]}")
    return network


def fetch(folder: Path, url: str = RELEASE, md5: str = RELEASE_MD5) -> Path:
    """The checkpoint in `folder`, downloaded unless it is there and sound."""
    path = folder / _FILE_NAME
    if path.is_file() and _md5(path) == md5:
        return path
    with atomic_path(path) as scratch:
        try:
            with urlopen(url, timeout=_TIMEOUT) as response, scratch.open("wb") as file:
                shutil.copyfileobj(response, file)
        except (OSError, HTTPException) as error:
            raise InputError(
                f"Cutie's weights cannot be fetched from {url}: {error}. Put the file in {folder}"
            ) from error
        if (found := _md5(scratch)) != md5:
            raise InputError(f"{url} has the checksum {found} instead of {md5}, and was discarded")
    return path


def _md5(path: Path) -> str:
    return hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
