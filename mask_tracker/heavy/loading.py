"""Chooses a heavy tracker. Only the one chosen is imported."""

from importlib.util import find_spec

import torch

from leap_core.failures import InputError
from mask_tracker.heavy.interface import HeavyTracker


def load_heavy(name: str, weights: str, size: int, device: str) -> HeavyTracker:
    if name == "sam2":
        from mask_tracker.heavy.sam2 import DEFAULT_MODEL, Sam2Tracker

        return Sam2Tracker(weights or DEFAULT_MODEL, size, choose_device(device))
    if name != "cutie":
        raise InputError(f"there is no heavy tracker {name}; there are sam2 and cutie")
    require_cutie()
    from mask_tracker.heavy.cutie_network import load_network
    from mask_tracker.heavy.cutie_tracker import CutieTracker

    chosen = choose_device(device)
    return CutieTracker(load_network(weights), size, chosen)


def require_cutie() -> None:
    if find_spec("cutie") is None:
        raise InputError("Cutie is not installed: pip install rf-cutie")


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    gpus = torch.cuda.device_count()
    if name != "cpu" and (kind != "cuda" or (index or "0") not in map(str, range(gpus))):
        raise InputError(f"there is no device {name}: use auto, cpu or cuda ({gpus} GPUs found)")
    return torch.device(name)
