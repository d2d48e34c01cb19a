"""`leap bench cutie`: our Cutie step beside `rf-cutie`'s own, for speed and for equal outputs."""

import copy
import time
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from leap_core.commands import console
from mask_tracker.heavy.interface import View
from mask_tracker.heavy.loading import choose_device, require_cutie

Clip = Sequence[Sequence[View]]  # frames, then cameras
_OBJECTS = 2
_GPU_RUN, _CPU_RUN = (768, 60), (128, 11)  # side in px, frames
_ROUNDS = 2


def measure(weights: str = "") -> dict[str, Any]:
    require_cutie()
    from mask_tracker.heavy.cutie_network import load_network, random_network
    from mask_tracker.heavy.cutie_tracker import CutieTracker

    device = choose_device("auto")
    on_gpu = device.type == "cuda"
    size, frames = _GPU_RUN if on_gpu else _CPU_RUN
    if not on_gpu:
        console.print(f"No GPU: comparing at {size} px, without half precision or CUDA graphs")
    network = (load_network(weights) if weights else random_network()).to(device)
    clip = moving_discs(size, frames)
    ours = CutieTracker(copy.deepcopy(network), size, device)
    exact = CutieTracker(copy.deepcopy(network), size, device, half=False)
    result: dict[str, Any] = {}
    for suffix, cameras in (("", 2), ("_one_camera", 1)):
        part = [views[:cameras] for views in clip]
        times = {"ours": _time(ours, part), "stock": _time(Stock(network), part)}
        if on_gpu:
            times["stock_autocast"] = _time(Stock(network, half=True), part)
        console.print(f"{cameras} cameras, s a frame: {times}")
        result[f"speedup{suffix}"] = round(times["stock"] / times["ours"], 2)
        result |= {f"{name}_ms{suffix}": round(1e3 * value, 2) for name, value in times.items()}
    rivals: dict[str, Any] = {"ours": ours}
    if on_gpu:
        rivals |= {"ours_full_precision": exact, "stock_autocast": Stock(network, half=True)}
    return result | {
        "against_stock": {name: compare(Stock(network), it, clip) for name, it in rivals.items()},
        "size": size,
        "frames": frames,
        "weights": weights or "random",
        "device": torch.cuda.get_device_name(device) if on_gpu else "cpu",
    }


class Stock:
    """One `InferenceCore` a camera, driven as Cutie's own demo drives it."""

    def __init__(self, network: Any, *, half: bool = False) -> None:
        self._network, self._half = network, half

    def start(self, cameras: int, objects: int) -> None:
        from cutie.inference.inference_core import InferenceCore

        self._cores = [InferenceCore(self._network, self._network.cfg) for _ in range(cameras)]

    @torch.inference_mode()
    def probabilities(self, views: Sequence[View]) -> list[Tensor]:
        device, found = self._network.device, []
        for core, view in zip(self._cores, views, strict=True):
            image = torch.from_numpy(view.rgb).to(device).permute(2, 0, 1) / 255
            prompt = []
            if view.given:
                labels = np.sum([(n + 1) * mask for n, mask in view.given.items()], axis=0)
                prompt = [torch.from_numpy(labels).to(device), [n + 1 for n in view.given]]
            with torch.autocast(device.type, torch.float16, self._half):
                found.append(core.step(image, *prompt))
        return found

    def step(self, views: Sequence[View]) -> list[Any]:
        return [p.max(dim=0).indices.byte().cpu().numpy() for p in self.probabilities(views)]


def compare(stock: Stock, other: Any, clip: Clip) -> dict[str, float]:
    """Both run freely through the clip, so that any difference feeds back through their memory."""
    rows = []
    for tracker in (stock, other):
        tracker.start(len(clip[0]), _OBJECTS)
    for views in clip:
        theirs, ours = (torch.stack(tracker.probabilities(views)) for tracker in (stock, other))
        gap, same = (theirs - ours).abs(), theirs.argmax(dim=1) == ours.argmax(dim=1)
        rows.append([gap.mean().item(), gap.max().item(), same.float().mean().item()])
    table = np.array(rows)
    return {
        "mean_difference": float(f"{table[:, 0].mean():.2g}"),
        "largest_difference": float(f"{table[:, 1].max():.2g}"),
        "same_label": round(float(table[:, 2].mean()), 5),
    }


def moving_discs(size: int, frames: int) -> Clip:
    """Two cameras, each with two discs that circle over a blotchy background of its own."""
    rng = np.random.default_rng(0)
    grounds = [
        cv2.resize(rng.integers(256, size=(12, 12, 3), dtype=np.uint8), (size,) * 2) for _ in "ab"
    ]
    rows, columns = np.indices((size, size)) / size

    def view(frame: int, camera: int) -> View:
        rgb, masks = grounds[camera].astype(np.uint8), {}
        for number, colour in enumerate([(230, 30, 30), (30, 30, 230)]):
            angle = 0.1 * frame + np.pi * number + camera
            middle = 0.5 + 0.25 * np.cos(angle), 0.5 + 0.25 * np.sin(angle)
            masks[number] = np.hypot(rows - middle[0], columns - middle[1]) < 0.15
            rgb[masks[number]] = colour
        return View(rgb, {} if frame else masks)

    return [[view(frame, camera) for camera in range(2)] for frame in range(frames)]


def _time(tracker: Any, clip: Clip) -> float:
    """Seconds a frame from pictures to masks, both in main memory: the best round, once warm."""
    on_gpu = torch.cuda.is_available()
    clock: Callable[[], float] = time.perf_counter if on_gpu else time.process_time
    rounds = []
    for _ in range(1 + (_ROUNDS if on_gpu else 1)):
        tracker.start(len(clip[0]), _OBJECTS)
        started = clock()
        for views in clip:
            tracker.step(views)
        rounds.append((clock() - started) / len(clip))
    return min(rounds[1:])
