"""Which of a disassembly's episodes a policy learns from."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from leap_core.commands import console
from leap_core.failures import InputError
from leap_core.primitives import Kind
from leap_training.segments import Outcome, read_outcomes
from leap_training.segments.folder import MaskKind

_FEWEST_TO_SHARE = 5  # episodes of a primitive, below which none is held out for it


def usable_episodes(folder: Path, *masks: MaskKind) -> list[Outcome]:
    """The kept episodes that have one of these kinds of masks. They are of one cell."""
    kept = [outcome for outcome in read_outcomes(folder) if not outcome.discarded]
    usable = [outcome for outcome in kept if outcome.masks in masks]
    if not kept:
        raise InputError(f"every episode in {folder} was discarded; review.html there says why")
    if not usable:
        raise InputError(f"no episode in {folder} has masks. {kept[0].no_masks}".strip())
    if len(usable) < len(kept):
        lacking = "masks" if "video" in masks else "depth"
        console.print(f"{len(kept) - len(usable)} of {len(kept)} episodes have no {lacking} to use")
    if len(cells := {outcome.cell_id for outcome in usable}) > 1:
        raise InputError(f"{folder} must hold episodes of one cell; it has {sorted(cells)}")
    return usable


def learnt_kinds(outcomes: Iterable[Outcome]) -> tuple[Kind, ...]:
    present = {primitive.kind for outcome in outcomes for primitive in outcome.primitives}
    return tuple(kind for kind in Kind if kind in present)


def split_episodes(
    outcomes: Sequence[Outcome], share: float, seed: int
) -> tuple[list[Outcome], list[Outcome]]:
    """Those to train on and those to hold out: `share` of each primitive's, but never its last."""
    total = Counter(kind for outcome in outcomes for kind in learnt_kinds([outcome]))
    wanted = Counter({k: math.ceil(share * n) for k, n in total.items() if n >= _FEWEST_TO_SHARE})
    taken: Counter[Kind] = Counter()
    spared = set()
    for outcome in random.Random(seed).sample(outcomes, len(outcomes)):
        own = learnt_kinds([outcome])
        if any(taken[k] < wanted[k] for k in own) and all(taken[k] + 1 < total[k] for k in own):
            taken.update(own)
            spared.add(outcome.episode)
    return (
        [outcome for outcome in outcomes if outcome.episode not in spared],
        [outcome for outcome in outcomes if outcome.episode in spared],
    )
