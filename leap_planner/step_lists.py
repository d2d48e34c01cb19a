"""LEAP's prompt and its numbered list of steps. Training and planning share both."""

import re
from collections.abc import Sequence

from leap_core.vlm.refusals import Refusal

_REFUSALS = [refusal.value for refusal in Refusal]
_PROMPT = (
    "The picture shows the workplace of a robot. List in order the steps by which it does the "
    'task, one to a line, as in "1) open the drawer" and "2) put the pen in the drawer". Write '
    f"nothing else. If there is no task that it can do, write one of: {', '.join(_REFUSALS)}.\n"
    "Task: "
)
_MAX_CHARACTERS = 8000
_NUMBER = r"(?:step ?)?\(?([0-9]{1,2}) ?[.):](?![0-9])"
_ITEM = re.compile(rf"(?:{_NUMBER}|[-•+] )\s*(.*)", re.IGNORECASE)
_IN_LINE = re.compile(rf"(?<=[.;,:]) (?={_NUMBER} )| (?=[0-9]{{1,2}}\) )", re.IGNORECASE)


def blueprint_prompt(instruction: str) -> str:
    """The text that follows the picture."""
    return _PROMPT + instruction


def write_steps(steps: Sequence[str]) -> str:
    """A task that ends in a refusal is refused whole."""
    if steps[-1] in _REFUSALS:
        return steps[-1]
    return "\n".join(f"{number}) {step}" for number, step in enumerate(steps, start=1))


def read_steps(reply: str) -> list[str]:
    """The steps of the reply's one list, or its refusal alone. Empty if it is neither.

    A heading and a closing paragraph may surround the list. Anything else could hide a step.
    """
    text = reply.rpartition("</think>")[2]
    if len(text) > _MAX_CHARACTERS:
        return []
    text = re.sub(r"```[a-z]*|[*`#]", "", re.sub(r"(?m)^ *\* ", "- ", text))
    lines = [" ".join(line.split()) for line in text.strip().splitlines()]
    if refusal := next((r for r in _REFUSALS if r in text.lower()), None):
        return [refusal]
    if sum(bool(_ITEM.match(line)) for line in lines) <= 1:  # the paper's lists take one line
        lines = [part for line in lines for part in _IN_LINE.sub("\n", line).split("\n")]
    places = [place for place, line in enumerate(lines) if _ITEM.match(line)]
    if not places:
        return []
    before, after = "".join(lines[: places[0]]), lines[places[-1] + 1 :]
    items = [_ITEM.match(line) for line in lines[places[0] : places[-1] + 1] if line]
    numbers = [item[1] if item else "" for item in items]
    steps = [item[2].rstrip(" .;,") if item else "" for item in items]
    in_order = numbers in ([str(n + 1) for n in range(len(items))], [None] * len(items))
    stands_apart = before[-1:] in ("", ":") and after[:1] in ([], [""])
    return steps if in_order and stands_apart and all(steps) else []
