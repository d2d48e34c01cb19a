"""A folder of trials: which are wanted, in what order, and which are already done."""

import fcntl
import os
import random
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from leap_core.failures import InputError
from leap_core.files import atomic_path, read_yaml, write_text
from leap_tools.trials.setups import ONLY, Choices, Graph, digest, fingerprint
from leap_tools.trials.suite import Entry, Suite


class Trial(BaseModel):
    version: Literal[1] = 1
    fingerprint: str
    setup: str
    task: str
    seed: int
    success: bool
    believed: bool  # by the loop
    achieved: bool  # by the physics, LIBERO or the operator
    failure: str | None
    reason: str | None
    primitives: list[str]
    retries: list[str]  # why each earlier attempt ended
    disturbed: bool = False  # the task's disturbance came, and had its effect
    ended: str
    seconds: float
    first_motion: float | None  # s from the instruction, less the wait for the operator
    memory_mb: int  # the proportional set size of all the nodes afterwards
    note: str = ""  # the operator's
    revealed: bool = False  # the operator asked to see what could give the set-up away
    voided: int = 0  # earlier starts of this trial on the robot that got no verdict
    bag: str | None = None  # paths are from the folder of trials
    report: str | None = None
    stage: str | None = None  # the likely cause of a failure
    diagnosis: str | None = None  # None until the bag has been read

    @property
    def cause(self) -> str:
        """The bag's account of a failure, or without one the loop's."""
        code = (self.failure or "unnoticed").lower().replace("_", " ")
        return "" if self.success else self.stage or code


@dataclass(frozen=True)
class Slot:
    """A trial that is wanted. The set-ups of one task and seed start from the same layout."""

    entry: Entry
    seed: int
    setup: str
    name: str  # of its files; on the robot it says nothing of the set-up


class _Header(BaseModel):
    version: Literal[1] = 1
    robot: str
    shuffle: str  # random, so that nobody can work the order out from the command


class Study:
    def __init__(
        self,
        suite: Suite,
        choices: Choices,
        setups: dict[str, Graph],
        seeds: range,
        out: Path | None = None,
    ) -> None:
        self.suite, self.choices, self.setups, self.seeds = suite, choices, setups, seeds
        self._prints = {name: fingerprint(graph) for name, graph in setups.items()}
        whole = digest(self._prints, [entry.own for entry in suite.entries])
        self.out = out or Path(f"runs/eval-{file_name(suite.name)}-{whole}")
        self.slots: list[Slot] = []
        self.done: dict[str, Trial] = {}

    @contextmanager
    def opened(self) -> Iterator[None]:
        self.out.mkdir(parents=True, exist_ok=True)
        with (self.out / ".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another `leap eval` is working in {self.out}") from None
            self._read()
            yield

    @property
    def missing(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.name not in self.done]

    @property
    def trials(self) -> list[Trial]:
        return [self.done[slot.name] for slot in self.slots if slot.name in self.done]

    def scene_of(self, entry: Entry) -> str:
        """The cells read our copy of the file, so that editing it changes no run under way."""
        return f"{self.out.resolve()}/suite.yaml:{entry.name}" if entry.own else entry.name

    def add(self, slot: Slot, bag: Path | None, **found: Any) -> Trial:
        found |= {"task": slot.entry.name, "seed": slot.seed, "setup": slot.setup}
        path = os.path.relpath(bag, self.out.resolve()) if bag else None
        ended = datetime.now(timezone.utc).isoformat(timespec="seconds")
        trial = Trial(fingerprint=self._print_of(slot), ended=ended, bag=path, **found)
        self.save(slot.name, trial)
        return trial

    def save(self, name: str, trial: Trial) -> None:
        write_text(self.out / f"{name}.json", trial.model_dump_json())
        self.done[name] = trial

    def _print_of(self, slot: Slot) -> str:
        layouts = self.choices.attended and (self.suite.file.layouts, self.seeds[0])
        return digest(self._prints[slot.setup], slot.entry.own, layouts)

    def _read(self) -> None:
        path = self.out / "study.yaml"
        if not path.exists():
            theirs = self.out / "suite.yaml"
            if theirs.exists() and theirs.read_bytes() != self.suite.source:
                raise InputError(f"the trials would replace {theirs}; choose another --out")
            header = _Header(robot=self.choices.robot, shuffle=secrets.token_hex(16))
            write_text(path, header.model_dump_json())
        header = read_yaml(path, _Header)
        if header.robot != self.choices.robot:
            raise InputError(f"{self.out} holds trials on the robot {header.robot}")
        self.slots = list(self._plan(header.shuffle))
        for slot in self.slots:
            if (path := self.out / f"{slot.name}.json").exists():
                self.done[slot.name] = trial = read_yaml(path, Trial)
                if (trial.fingerprint, trial.setup) != (self._print_of(slot), slot.setup):
                    raise InputError(f"{self.out} holds trials of other code, weights or settings")
        if self.suite.source:
            with atomic_path(self.out / "suite.yaml") as scratch:
                scratch.write_bytes(self.suite.source)

    def _plan(self, shuffle: str) -> Iterator[Slot]:
        """On the robot, each layout gets every set-up in turn, in an order of its own."""
        for seed in self.seeds:
            for entry in self.suite.entries:
                order = sorted(self.setups) if self.choices.attended else list(self.setups)
                if self.choices.attended:
                    random.Random(f"{shuffle} {entry.name} {seed}").shuffle(order)
                for turn, setup in enumerate(order, 1):
                    label = str(turn) if self.choices.attended else file_name(setup)
                    ending = "" if order == [ONLY] else f"-{label}"
                    yield Slot(entry, seed, setup, f"{file_name(entry.name)}-{seed}{ending}")


def file_name(text: str) -> str:
    """Different for each text, and safe in any folder."""
    plain = re.sub(r"^(libero-\w+):", r"\1-", text)
    if re.fullmatch(r"\w[\w-]{0,59}", plain, re.ASCII):
        return plain
    return re.sub(r"\W+", "_", text, flags=re.ASCII)[:50] + "_" + digest(text)
