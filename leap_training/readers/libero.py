"""LIBERO's HDF5 files: one task's, or a folder of them. The format fixes its conventions."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from leap_core.arrays import Rgb
from leap_core.geometry import pose_from_vector
from leap_training.readers.demonstration import Demonstration, EpisodeError, check_length
from leap_training.readers.measured import measured_motion

_RATE = 20.0  # Hz
_NEEDED = ("actions", "obs/ee_pos", "obs/ee_ori", "obs/gripper_states")
_CAMERAS = ("obs/agentview_rgb", "obs/eye_in_hand_rgb")


class Libero:
    """Episodes are numbered through the files, in the order of their names."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._demos = [(path, name) for path in files for name in _demo_names(path)]
        self.indices = range(len(self._demos))

    def read(self, index: int) -> Demonstration:
        path, name = self._demos[index]
        try:
            file = h5py.File(path, "r", locking=False)
        except OSError as error:
            raise EpisodeError(f"{path.name} cannot be read as HDF5: {error}") from error
        with file:
            if not name:
                raise EpisodeError(f"{path.name} has no data/demo_<n>, so it is not LIBERO's.")
            demo, notes = file[name], file["data"].attrs
            if absent := [key for key in _NEEDED if key not in demo]:
                raise EpisodeError(f"{path.name} has no {name}/{absent[0]}, as LIBERO's files do.")
            check_length(len(demo["actions"]))
            actions, position, turn, fingers = (np.array(demo[key], float) for key in _NEEDED)
            joints = (
                np.array(demo["obs/joint_states"], float) if "obs/joint_states" in demo else None
            )
            upright = notes.get("macros_image_convention") == "opencv"
            scene, wrist = (
                partial(_pictures, path, f"{name}/{key}", upright) if key in demo else None
                for key in _CAMERAS
            )
            options = json.loads(notes.get("env_args", "{}")).get("env_kwargs", {})
            said = json.loads(notes.get("problem_info", "{}")).get("language_instruction", "")
        fps = float(options.get("control_freq") or _RATE)
        # Regenerated files drop the attribute; LIBERO's file names spell the instruction too.
        spelt = re.fullmatch(r"(?:[A-Z_]+\d+_)?(.*)_demo", path.stem)
        return Demonstration(
            instruction="".join(said).strip('" ') or (spelt[1].replace("_", " ") if spelt else ""),
            cell_id="libero",
            fps=fps,
            motion=measured_motion(
                np.arange(len(actions)) / fps,
                pose_from_vector(np.hstack([position, turn])),
                opening=fingers[:, 0] - fingers[:, 1],
                closing=actions[:, 6] > 0,  # each observation comes after its action
                joints=joints,
            ),
            scene=scene,
            wrist=wrist,
            footage=f"{name} {path.stat().st_size}",
            name=f"{path.name} {name}",
        )


def _demo_names(path: Path) -> list[str]:
    """A file that is of no use counts as one episode, so that it gets its reason."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            names = [name for name in file.get("data", ()) if re.fullmatch(r"demo_\d+", str(name))]
    except OSError:
        names = []
    return [f"data/{name}" for name in sorted(names, key=lambda name: int(name[5:]))] or [""]


def _pictures(path: Path, key: str, upright: bool, frames: Sequence[int]) -> Iterator[Rgb]:
    with h5py.File(path, "r", locking=False) as file:
        film = file[key]
        if film.dtype != np.uint8 or film.ndim != 4 or film.shape[3] != 3:
            raise ValueError(f"{key} is {film.dtype} of shape {film.shape}, and not 8-bit RGB")
        for frame in frames:
            yield film[frame] if upright else film[frame][::-1].copy()
