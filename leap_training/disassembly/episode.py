"""Takes one episode through every stage. This is what a worker does."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from leap_core.primitives import Primitive, named_things
from leap_training.disassembly.cutting import cut
from leap_training.disassembly.idle import idle_stretches
from leap_training.disassembly.masking import Masker
from leap_training.disassembly.sequencing import Sequencer
from leap_training.disassembly.settings import Settings
from leap_training.readers import open_source
from leap_training.readers.demonstration import Demonstration, EpisodeError, reading
from leap_training.segments.edits import Correction, spelling
from leap_training.segments.folder import MASKS, MOTION, PLAN, Outcome, episode_folder, save_arrays
from primitive_assembler.rules import Rules, rules_path

Plan = tuple[Primitive, ...]


class Disassembler:
    """Sequences and masks are kept from run to run. All else is worked out anew each time."""

    def __init__(
        self, source: Path, out: Path, settings: Settings, sequences: dict[str, Plan]
    ) -> None:
        self._source = open_source(source, settings.conventions)
        self._out, self._settings, self._sequences = out, settings, sequences
        self._sequencer, self._masker = Sequencer(settings), Masker(settings)
        self._rules = Rules(rules_path(settings.rules))

    def __call__(self, job: tuple[int, Correction]) -> Outcome:
        index, fix = job
        facts: dict[str, Any] = {"episode": index}
        try:
            self._work(index, fix, facts)
        except EpisodeError as error:
            facts["discarded"] = str(error)
        if fix.discard:
            facts["discarded"] = "Discarded in review" + (
                "." if fix.discard is True else f": {fix.discard}"
            )
        return Outcome(**facts)

    def _work(self, index: int, fix: Correction, facts: dict[str, Any]) -> None:
        """Adds to `facts` as it goes, so that a discarded episode shows how far it got."""
        with reading():
            shown = self._source.read(index)
        told = (fix.instruction, shown.instruction, self._settings.conventions.instruction)
        shown = replace(shown, instruction=next(filter(None, map(str.strip, told)), ""))
        motion, place = shown.motion, episode_folder(self._out, index)
        idle = idle_stretches(motion, shown.fps)
        facts.update(
            instruction=shown.instruction,
            cell_id=shown.cell_id,
            fps=shown.fps,
            length=len(motion),
            idle=idle,
            fingerprint=shown.fingerprint,
        )
        if idle == ((0, len(motion)),):
            raise EpisodeError("The arm never moves.")
        plan, author = self._sequence(shown, fix, place)
        facts.update(primitives=plan, sequenced_by=author)
        masks = self._masker(shown, named_things(plan), place / MASKS)
        save_arrays(place / MOTION, vars(motion) | {"fingerprint": shown.fingerprint})
        facts.update(masks=masks.kind, no_masks=masks.missing, masks_key=masks.stamp)
        if fix.ends:
            if len(fix.ends) != len(plan) or fix.ends[-1] >= len(motion):
                raise EpisodeError(
                    f"Its corrected ends {list(fix.ends)} do not fit {len(plan)} primitives "
                    f"in frames 0 to {len(motion) - 1}."
                )
            facts.update(ends=fix.ends, corrected=True)
            return
        facts["ends"], facts["discarded"] = cut(motion, masks, plan, self._rules)

    def _sequence(self, shown: Demonstration, fix: Correction, place: Path) -> tuple[Plan, str]:
        if fix.sequence:
            return fix.sequence, "a correction"
        if listed := self._sequences.get(spelling(shown.instruction)):
            return listed, "the sequences file"
        return self._sequencer(shown, place / PLAN), self._sequencer.name
