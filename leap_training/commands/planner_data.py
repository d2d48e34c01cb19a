"""The command that makes the planners' training data."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from leap_core.commands import Json, console, finish
from leap_core.failures import InputError
from leap_training.commands.options import OutFile, Seed

if TYPE_CHECKING:
    from leap_training.blueprint.rows import Row
    from leap_training.blueprint_sources.collection import Collection

app = Typer()


@app.command()
def blueprint_data(
    out: OutFile,
    agibot: Annotated[Path | None, Option(help="AgiBot World's top folder.")] = None,
    disassembled: Annotated[
        list[Path] | None, Option(help="An output of `disassemble`; may be repeated.")
    ] = None,
    rows: Annotated[int | None, Option(min=0, help="Generated wordings.")] = None,
    scenes: Annotated[int | None, Option(min=0, help="Simulated scenes to count in.")] = None,
    vlabench: Annotated[
        Path | None, Option(help="VLABench's folder, to report the overlap with its tasks.")
    ] = None,
    workers: Annotated[int, Option(min=1, max=64, help="AgiBot videos read at once.")] = 4,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write first frames, prompts and steps as JSONL. Without a source, from the simulator."""
    from leap_core.files import write_text
    from leap_training.blueprint.rows import write_rows
    from leap_training.blueprint_sources.agibot import agibot_episodes
    from leap_training.blueprint_sources.collection import Collection
    from leap_training.blueprint_sources.disassembled import disassembled_episodes
    from leap_training.blueprint_sources.overlap import evaluation_tasks, overlap

    evaluated = evaluation_tasks(vlabench)
    collection = Collection(out, lambda skip: console.print(f"Skipped {skip.name}: {skip.reason}"))
    sources = [collection.rows(agibot_episodes(agibot), workers)] if agibot else []
    sources += [collection.rows(disassembled_episodes(folder)) for folder in disassembled or ()]
    sizes = {"rows": rows, "scenes": scenes}
    if not sources:
        sources = [_simulated(collection, {k: v for k, v in sizes.items() if v is not None}, seed)]
    elif rows or scenes:
        sources.append(_simulated(collection, {k: v or 0 for k, v in sizes.items()}, seed))
    found = chain.from_iterable(sources)
    if (first := next(found, None)) is None:
        raise InputError(f"no episode is usable, so {out} was not written")
    count, skipped = write_rows(out, chain([first], found)), collection.skipped
    shared = overlap(collection.tasks, evaluated)
    result = {"rows": count, "tasks": len(collection.tasks), "skipped": len(skipped)}
    report = out.with_name(f"{out.stem}-report.json")
    details = {"overlap": shared, "reasons": [asdict(skip) for skip in skipped]}
    write_text(report, json.dumps({"version": 1, **result, **details}, indent=2))
    lines = [
        f"Wrote {count} rows of {len(collection.tasks)} tasks to {out}; skipped {len(skipped)}.",
        *(
            f"{name}: of {group['tasks']} evaluation tasks, {len(group['exact'])} are in it "
            f"exactly and {len(group['same_words'])} in the same words"
            for name, group in shared.items()
        ),
        f"{report} lists them.",
    ]
    finish({**result, "overlap": shared, "report": str(report)}, as_json, "\n".join(lines))


def _simulated(collection: "Collection", sizes: dict[str, int], seed: int) -> Iterator["Row"]:
    from leap_training.blueprint.simulated import write_simulated

    with TemporaryDirectory() as folder:
        write_simulated(Path(folder, "rows.jsonl"), seed=seed, **sizes)
        yield from collection.adopt(Path(folder, "rows.jsonl"))
