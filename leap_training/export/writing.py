"""`leap-train export`: a data set, and the contract of the model that is fine-tuned on it."""

import math
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import yaml
from rich.progress import track

from leap_core.commands import console
from leap_core.contract import Contract, read_contract
from leap_core.failures import InputError
from leap_core.parallel import run_jobs
from leap_training.export.clips import Clip, read_clips
from leap_training.export.lerobot import write_v2, write_v3
from leap_training.export.rlds import write_rlds
from leap_training.segments import Outcome
from leap_training.segments.folder import read_origin
from leap_training.selection import learnt_kinds, usable_episodes

_WRITERS: dict[str, Callable[[Path, Iterable[Clip], Contract], None]] = {
    "openpi": write_v2,
    "lerobot": write_v3,
    "openvla": write_rlds,
    "oft": write_rlds,
}
# OFT trains on no frame with fewer than seven after it, and those are where a grasp closes.
_OVERHANG = {"oft": 7}


@dataclass
class Exported:
    episodes: int = 0
    frames: int = 0
    skipped: dict[int, str] = field(default_factory=dict)  # source episodes, and why


def export(
    source: Path,
    out: Path,
    layout: str,
    rate: int | None = None,
    *,
    direct: bool = False,
    workers: int = 1,
) -> Exported:
    """`out` appears whole or not at all."""
    outcomes = usable_episodes(source, *(("none",) if direct else ()), "video", "depth")
    recordings = read_origin(source).path
    if out.resolve().is_relative_to(recordings.resolve()):
        raise InputError(f"{out} is inside the recordings, which are never changed")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists already; name a new folder")
    contract, fps = read_contract(f"export_{layout}"), min(item.fps for item in outcomes)
    fastest = math.floor(fps + 0.1)  # 29.97 counts as 30
    if (rate or 1) > fastest:
        raise InputError(f"the rate cannot be above that of the recordings, {fps:g} Hz")
    contract = contract.model_copy(
        update={"cell_id": outcomes[0].cell_id, "rate": float(rate or min(contract.rate, fastest))}
    )
    if "wrist" in contract.cameras and any("wrist" not in item.cameras for item in outcomes):
        console.print("Some recordings have no wrist camera, so their wrist pictures are black")
    done = Exported()

    def clips() -> Iterator[Clip]:
        reader = partial(_reader, source, contract, _OVERHANG.get(layout, 0), direct)
        results = zip(outcomes, run_jobs(reader, outcomes, workers), strict=True)
        for outcome, result in track(results, "Exporting", len(outcomes), console=console):
            if isinstance(result, str):
                done.skipped[outcome.episode] = result
                continue
            done.episodes += len(result)
            done.frames += sum(map(len, result))
            yield from result
        if not done.episodes:
            raise InputError(f"nothing could be exported: {next(iter(done.skipped.values()))}")

    with _atomic_folder(out.resolve()) as scratch:
        _WRITERS[layout](scratch, clips(), contract)
        kinds = learnt_kinds(item for item in outcomes if item.episode not in done.skipped)
        stated = contract.model_copy(update={"primitives": kinds}).model_dump(mode="json")
        (scratch / "contract.yaml").write_text(yaml.safe_dump(stated, sort_keys=False))
    return done


def _reader(
    source: Path, contract: Contract, overhang: int, direct: bool
) -> Callable[[Outcome], list[Clip] | str]:
    def read(outcome: Outcome) -> list[Clip] | str:
        try:
            return read_clips(source, outcome, contract, overhang=overhang, direct=direct)
        except InputError as error:
            return str(error)

    return read


@contextmanager
def _atomic_folder(path: Path) -> Iterator[Path]:
    scratch = path.with_name(f".{os.getpid()}-{path.name}")
    scratch.mkdir(parents=True)
    try:
        yield scratch
        for written in scratch.rglob("*.*"):
            if written.is_file():
                with written.open("rb") as file:
                    os.fsync(file.fileno())
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
