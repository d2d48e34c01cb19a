"""Runs a whole data set through the workers, and gathers what they find."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rich.progress import track

from leap_core.commands import console
from leap_core.failures import InputError
from leap_core.files import atomic_path, write_text
from leap_core.parallel import run_jobs
from leap_training.disassembly.episode import Disassembler
from leap_training.disassembly.masking import Plan
from leap_training.disassembly.review import write_page
from leap_training.disassembly.settings import Settings
from leap_training.readers import open_source
from leap_training.segments import folder
from leap_training.segments.edits import Correction, read_corrections, read_sequences
from primitive_assembler.library import MAX_INSTRUCTION, write_library
from primitive_assembler.rules import Rules, rules_path

_REPORTED = 20


@dataclass
class Summary:
    """Counts, and the first few reasons. The folder has them all."""

    episodes: int = 0
    kept: int = 0
    without_masks: int = 0
    discarded: dict[int, str] = field(default_factory=dict)
    no_masks: dict[int, str] = field(default_factory=dict)

    def add(self, outcome: folder.Outcome) -> None:
        self.episodes += 1
        self.kept += not outcome.discarded
        self.without_masks += bool(outcome.no_masks and not outcome.discarded)
        reasons = self.discarded if outcome.discarded else self.no_masks
        if (reason := outcome.discarded or outcome.no_masks) and len(reasons) < _REPORTED:
            reasons[outcome.episode] = reason


def disassemble(source: Path, out: Path, settings: Settings) -> Summary:
    """The source is only read. A second run reuses whatever is still valid of the first."""
    if not settings.vlm and (settings.vlm_url or settings.finder != "gallery"):
        raise InputError("--vlm-url and a Qwen --finder need the model's name as --vlm")
    source, out = source.resolve(), out.resolve()
    indices = open_source(source, settings.conventions).indices
    _check_folder(source, out)
    rules = Rules(rules_path(settings.rules))
    corrections = read_corrections(out / folder.CORRECTIONS)
    if strays := sorted(corrections.keys() - set(indices)):
        raise InputError(f"{out / folder.CORRECTIONS}: {source} has no episode {strays[0]}")
    listed = settings.sequences or out / folder.SEQUENCES
    sequences = read_sequences(listed) if settings.sequences or listed.exists() else {}
    origin = folder.Origin(path=source, conventions=settings.conventions)
    write_text(out / folder.ORIGIN, origin.model_dump_json(indent=2, exclude_unset=True))

    indices = indices[: settings.limit]
    outcomes = run_jobs(
        partial(Disassembler, source, out, settings, sequences, rules),
        ((index, corrections.get(index, Correction())) for index in indices),
        min(settings.workers, len(indices)),
        settings.ray,
    )
    summary = Summary()
    pairs: dict[tuple[str, Plan], None] = {}
    with atomic_path(out / folder.OUTCOMES) as scratch, scratch.open("w", encoding="utf-8") as file:
        for outcome in track(outcomes, "Disassembling", len(indices), console=console):
            file.write(outcome.model_dump_json() + "\n")
            summary.add(outcome)
            if not outcome.discarded and 0 < len(outcome.instruction) <= MAX_INSTRUCTION:
                pairs[outcome.instruction, outcome.primitives] = None
    if pairs:
        write_library(out / folder.LIBRARY, pairs)
    else:
        (out / folder.LIBRARY).unlink(missing_ok=True)
    write_page(out, source, corrections)
    return summary


def _check_folder(source: Path, out: Path) -> None:
    if out.is_relative_to(source):
        raise InputError(f"--out must lie outside {source}, which is never changed")
    if (out / folder.ORIGIN).exists():
        before = folder.read_origin(out).path
        # A source that is gone has been moved. Corrections go by number, and would fit any other.
        if before != source and before.exists():
            raise InputError(f"{out} is the disassembly of {before}; choose another --out")
    elif (out / folder.LIBRARY).exists():
        raise InputError(f"{out} has a {folder.LIBRARY} that would be lost; choose another --out")
