"""What a model is shown for one example: VLABench's structure, in our words."""

import json
from collections.abc import Sequence
from pathlib import Path

from leap_training.vlabench.examples import Example
from leap_training.vlabench.scores import PATTERNS

_CHAINS = "\n".join(f"- {', '.join(pattern)}" for pattern in sorted(PATTERNS))
PREAMBLE = f"""\
You plan for a robot arm. You get two pictures of one scene, each with four views, and an \
instruction. In the second picture every object carries a number. Directions in the instruction \
are as the arm sees them.

The arm has nine skills. A parameter's value is an object's number, as a JSON integer.
- pick (target_entity_name): take hold of that object
- press (target_entity_name): press that button or spot
- place (target_container_name): set what is held down there
- insert (target_container_name): put what is held into that opening
- pour (target_container_name): empty what is held into that vessel
- push (target_container_name): slide what is held sideways to there
- pull (no parameter): draw what is held out sideways, also to show it
- lift (no parameter): raise what is held, also to show it
- open_door (no parameter): swing open the door that is held

Build the plan from one or more of these chains. A skill outside a chain counts as a mistake.
{_CHAINS}

Answer with a JSON list in a code fence tagged json. Every step has "name" and "params", and \
"params" is {{}} for a skill without a parameter:
```json
[{{"name": "<skill>", "params": {{"<parameter>": <number>}}}}]
```
"""


def question(
    example: Example, preamble: str, shots: Sequence[Example] = (), step_by_step: bool = False
) -> list[str | Path]:
    """Texts and picture files, in the order in which the model reads them."""
    parts: list[str | Path] = [preamble]
    for number, shot in enumerate(shots, start=1):
        answer = f"\nIts plan:\n```json\n{json.dumps(shot.reference)}\n```\n"
        parts += [f"\nSolved task {number}.", *_task(shot), answer]
    parts += [*_task(example), "\nWrite the plan for this instruction."]
    return [*parts, " Reason it through before you give it."] if step_by_step else parts


def _task(example: Example) -> list[str | Path]:
    plain, numbered = example.pictures
    instruction = f"\nInstruction: {example.instruction.strip()}"
    return ["\nThe scene:", plain, "\nThe scene with numbers:", numbered, instruction]
