"""Asks a model about VLABench's examples, keeps each reply, and averages the scores."""

import hashlib
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from leap_core.chat import Chat, CutShort, Part, open_chat
from leap_core.failures import FailureCode, InputError, TaskError
from leap_core.files import write_text
from leap_core.pictures import read_picture
from leap_core.web import ServerError
from leap_training.vlabench.examples import COLUMNS, Example
from leap_training.vlabench.prompt import PREAMBLE, question
from leap_training.vlabench.scores import Scores, score_reply

_TOTALS = {"total_score": "official (of 80)", "paper_total_score": "equation 3 (of 100)"}


@dataclass(frozen=True)
class Protocol:
    """The defaults are LEAP's: no shots, no reasoning, greedy, 512 tokens."""

    model: str
    url: str = ""
    adapter: str = ""
    preamble: str = PREAMBLE
    shots: int = 0
    step_by_step: bool = False
    max_tokens: int = 512
    seed: int = 0
    timeout: float = 600.0
    workers: int = 1


def evaluate(
    examples: Sequence[Example],
    pool: Sequence[Example],
    protocol: Protocol,
    out: Path,
    progress: Callable[[int, int], None] = lambda done, count: None,
) -> list[Scores]:
    """Scores in the order of `examples`. Solved tasks for the prompt are drawn from `pool`.

    A reply's file is named by all that it depends on, so a second run asks only what is new.
    """
    asked = [_question(example, pool, protocol) for example in examples]
    model = _identity(protocol)
    paths = [
        out / "replies" / f"{example.name}-{_digest([model, *parts])}.txt"
        for example, parts in zip(examples, asked, strict=True)
    ]
    missing = [(path, parts) for path, parts in zip(paths, asked, strict=True) if not path.exists()]
    if missing:
        out.mkdir(parents=True, exist_ok=True)
        chat = open_chat(protocol.model, protocol.url, protocol.timeout, protocol.adapter)
        for done, _ in enumerate(_ask_all(chat, missing, protocol), start=1):
            progress(len(paths) - len(missing) + done, len(paths))
    return [
        score_reply(example.reference, path.read_text("utf-8"), example.dependency)
        for example, path in zip(examples, paths, strict=True)
    ]


def summarise(examples: Sequence[Example], scores: Sequence[Scores]) -> dict[str, Any]:
    """Each dimension's means over its examples and, given all six, the mean of those."""
    keys = [key for key in Scores.model_fields if key != "error"]
    columns = dict.fromkeys(COLUMNS.values())
    dimensions = {}
    for column in columns:
        if own := [s for e, s in zip(examples, scores, strict=True) if e.column == column]:
            counts = {"examples": len(own), "unscored": sum(bool(s.error) for s in own)}
            dimensions[column] = {key: fmean(getattr(s, key) for s in own) for key in keys} | counts
    average = {key: fmean(means[key] for means in dimensions.values()) for key in keys}
    return {"average": average if len(dimensions) == len(columns) else None, **dimensions}


def table(summary: dict[str, Any]) -> str:
    """The columns of LEAP's Table 1."""
    columns = ["average", *dict.fromkeys(COLUMNS.values())]
    rows = [["Total", "Average", *columns[1:]]]
    for key, label in (_TOTALS | {"examples": "examples", "unscored": "unscored (as 0)"}).items():
        values = ((summary.get(column) or {}).get(key) for column in columns)
        digits = 2 if key in _TOTALS else 0
        rows.append([label, *("-" if v is None else f"{v:.{digits}f}" for v in values)])
    return "\n".join(f"{row[0]:20}" + "".join(f"{cell:>9}" for cell in row[1:]) for row in rows)


def _question(example: Example, pool: Sequence[Example], protocol: Protocol) -> list[str | Path]:
    shots = []
    if protocol.shots:
        others = [e for e in pool if e.column == example.column and e.name != example.name]
        if len(others) < protocol.shots:
            raise InputError(f"{example.column} has too few examples for {protocol.shots} shots")
        shots = random.Random(f"{protocol.seed} {example.name}").sample(others, protocol.shots)
    return question(example, protocol.preamble, shots, protocol.step_by_step)


def _identity(protocol: Protocol) -> str:
    """Training may put new weights in an old folder."""
    folders = [Path(name) for name in (protocol.model, protocol.adapter) if name]
    written = [path.stat().st_mtime_ns for f in folders for path in sorted(f.glob("*.safetensors"))]
    names = [str(folder.resolve() if folder.is_dir() else folder) for folder in folders]
    return repr((names, written, protocol.url, protocol.max_tokens))


def _digest(parts: Sequence[str | Path]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.read_bytes() if isinstance(part, Path) else part.encode())
    return digest.hexdigest()[:12]


def _ask_all(
    chat: Chat, questions: Sequence[tuple[Path, list[str | Path]]], protocol: Protocol
) -> Iterator[None]:
    def ask(path: Path, parts: list[str | Path]) -> None:
        try:
            reply = chat.ask([_load(part) for part in parts], max_tokens=protocol.max_tokens)
        except CutShort as cut:
            reply = cut.text
        except ServerError as error:  # a zero would blame the model for the server's fault
            reason = f"{error}. The replies so far are kept; the same command goes on from there."
            raise TaskError(FailureCode.PLANNING_FAILED, reason) from error
        write_text(path, reply)

    with ThreadPoolExecutor(protocol.workers) as threads:
        each = threads.map if protocol.url else map  # a model in this process stays interruptible
        yield from each(ask, *zip(*questions, strict=True))


def _load(part: str | Path) -> Part:
    return read_picture(part) if isinstance(part, Path) else part
