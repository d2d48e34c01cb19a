"""Takes one episode through every stage. This is what a worker does."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from leap_training.disassembly.cutting import cut
from leap_training.disassembly.masking import Masker, Plan
from leap_training.disassembly.review import write_preview
from leap_training.disassembly.sequencing import Sequencer
from leap_training.disassembly.settings import Settings
from leap_training.readers import open_source
from leap_training.readers.demonstration import Demonstration, EpisodeError, reading
from leap_training.segments.edits import Correction, spelling
from leap_training.segments.folder import MASKS, MOTION, PLAN, Outcome, episode_folder, save_arrays
from leap_training.segments.idle import idle_stretches, with_aftermath
from leap_training.segments.masks import Masks
from primitive_assembler.rules import Rules


class Disassembler:
    """Sequences, masks and previews are kept from run to run. The rest is worked out anew."""

    def __init__(
        self, source: Path, out: Path, settings: Settings, sequences: dict[str, Plan], rules: Rules
    ) -> None:
        self._source = open_source(source, settings.conventions)
        self._out, self._settings, self._sequences, self._rules = out, settings, sequences, rules
        self._sequencer, self._masker = Sequencer(settings), Masker(settings)

    def __call__(self, job: tuple[int, Correction]) -> Outcome:
        index, fix = job
        facts: dict[str, Any] = {"episode": index, "rules_digest": self._rules.digest}
        try:
            self._work(index, fix, facts)
        except EpisodeError as error:
            facts["discarded"] = str(error)
        if fix.discard:
            why = "." if fix.discard is True else f": {fix.discard}"
            facts["discarded"] = f"Discarded in review{why}"
        return Outcome(**facts)

    def _work(self, index: int, fix: Correction, facts: dict[str, Any]) -> None:
        """Adds to `facts` as it goes, so that a discarded episode shows how far it got."""
        with reading():
            shown = self._source.read(index)
        told = (fix.instruction, shown.instruction, self._settings.instruction)
        shown = replace(shown, instruction=next(filter(None, map(str.strip, told)), ""))
        place, motion = episode_folder(self._out, index), shown.motion
        save_arrays(place / MOTION, vars(motion) | {"fingerprint": shown.fingerprint})
        facts.update(
            name=shown.name,
            instruction=shown.instruction,
            cell_id=shown.cell_id,
            fps=shown.fps,
            length=len(motion),
            cameras=[name for name in ("scene", "wrist") if getattr(shown, name)],
            idle=idle_stretches(motion, shown.fps),
            fingerprint=shown.fingerprint,
        )
        masks = Masks.none("", [], "It did not get that far.")
        try:
            _check(shown, fix, facts["idle"])
            plan, author = self._sequence(shown, fix, place)
            facts.update(primitives=plan, sequenced_by=author)
            masks = self._masker(shown, plan, fix.boxes, place / MASKS)
            facts.update(masks=masks.kind, no_masks=masks.missing, masks_key=masks.stamp)
            if not fix.ends:
                facts["ends"], facts["discarded"] = cut(motion, masks, plan, self._rules)
            elif fix.fits(plan, len(motion)):
                facts.update(ends=fix.ends, corrected=True)
            else:
                raise EpisodeError(
                    f"Its corrected ends {list(fix.ends)} do not fit {len(plan)} primitives "
                    f"in frames 0 to {len(motion) - 1}."
                )
        except EpisodeError as error:
            facts["discarded"] = str(error)
        if not facts.get("discarded"):
            facts["idle"] = with_aftermath(facts["idle"], facts["ends"][-1], len(motion), shown.fps)
        if self._settings.previews and shown.scene:
            facts["preview"] = write_preview(place, shown, masks)

    def _sequence(self, shown: Demonstration, fix: Correction, place: Path) -> tuple[Plan, str]:
        if fix.sequence:
            return fix.sequence, "a correction"
        if listed := self._sequences.get(spelling(shown.instruction)):
            return listed, "the sequences file"
        if shown.plan:
            return shown.plan, "the bag"
        return self._sequencer(shown, place / PLAN), self._sequencer.name


def _check(shown: Demonstration, fix: Correction, idle: tuple[tuple[int, int], ...]) -> None:
    count = len(shown.motion)
    if fix.frames not in (None, count):
        raise EpisodeError(f"Its correction is for an episode of {fix.frames} frames, not {count}.")
    if idle == ((0, count),):
        raise EpisodeError("The arm never moves.")
    if shown.flaw and not fix.sequence and not fix.ends:
        raise EpisodeError(shown.flaw)
