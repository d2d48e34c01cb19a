"""The five variants, and the shipped network with what each of them may not know withheld."""

import re
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn

from leap_core.primitives import Kind, Primitive
from robot_cell.sim.tasks import suite_tasks
from vla_executor.network import Inputs, Network

THEN = ", then "


@dataclass(frozen=True)
class Variant:
    name: str
    disassembly: bool
    masks: bool
    stride: int = 1  # it learns from every so-manieth episode of each task


VARIANTS = (
    Variant("direct", disassembly=False, masks=False),
    Variant("disassembly", disassembly=True, masks=False),
    Variant("masks", disassembly=False, masks=True),
    Variant("both", disassembly=True, masks=True),
    Variant("both-half", disassembly=True, masks=True, stride=2),
)


@cache
def vocabulary() -> list[str]:
    tasks = suite_tasks("trained").values()
    return sorted({word for task in tasks for word in task.instruction.split()})


def words_of(variant: Variant, instruction: str, primitive: Primitive) -> Tensor:
    """2×V counts: the words about the object, and those about the target.

    Six sentences cannot teach which word has which role, so a step is cut at its preposition.
    """
    if variant.disassembly:
        phrases = [[primitive.object, primitive.target]]
    else:
        phrases = [[*re.split(r" (?=[io]n )", s, maxsplit=1), ""] for s in instruction.split(THEN)]
    bags = [" ".join(step[slot] for step in phrases).split() for slot in (0, 1)]
    return torch.tensor([[bag.count(word) for word in vocabulary()] for bag in bags]).float()


class VariantNetwork(Network):
    """The words come in as `purpose`, which is the same in all of these tasks."""

    def __init__(self, variant: Variant) -> None:
        super().__init__()
        self._variant = variant
        words = nn.Linear(2 * len(vocabulary()), self.entry.out_features, bias=False)
        self.add_module("purposes", nn.Sequential(nn.Flatten(), words))

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor]:
        disassembly, masks = self._variant.disassembly, self._variant.masks
        # The network gives a move no memory of its progress.
        any_kind = torch.full_like(inputs.kind, list(Kind).index(Kind.MOVE))
        allowed = inputs._replace(
            kind=inputs.kind if disassembly else any_kind,
            purpose=inputs.purpose * (not (disassembly and masks)),
            object_shift=inputs.object_shift * masks,
        )
        return super().forward(allowed)
