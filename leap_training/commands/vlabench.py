"""Commands that score a model on VLABench."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from leap_core.commands import Json, console, finish
from leap_core.failures import InputError
from leap_training.commands.options import OutFolder, Seed

app = Typer()


@app.command()
def vlabench_score(
    file: Annotated[Path, Argument(help="A JSON list of {reference, prediction, dependency}.")],
    as_json: Json = False,
) -> None:
    """Score skill sequences as VLABench does. What it cannot score gets zeros and an error."""
    from leap_training.user_files import read_json
    from leap_training.vlabench.scores import Case, score

    scores = [
        score(case.reference, case.prediction, case.dependency).model_dump(exclude_none=True)
        for case in read_json(file, list[Case])
    ]
    finish(scores, as_json, json.dumps(scores, indent=2))


@app.command()
def vlabench(
    data: Annotated[Path, Argument(help="VLABench's vlm_evaluation_v1.0 folder.")],
    out: OutFolder,
    model: Annotated[
        str, Option(help="A checkpoint's hub name or folder, or its name on the server.")
    ] = "Qwen/Qwen3-VL-2B-Instruct",
    adapter: Annotated[str, Option(help="Folder of a LoRA adapter for the checkpoint.")] = "",
    url: Annotated[str, Option(help="An OpenAI-compatible server's /v1.")] = "",
    prompt: Annotated[
        Path | None, Option(help="A preamble in place of ours: VLABench's eval_vlm_en.txt.")
    ] = None,
    only: Annotated[
        list[str] | None, Option(help="Only this dimension or task; may be repeated.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="Examples of each task.")] = None,
    shots: Annotated[int, Option(min=0, max=8, help="Solved tasks in the prompt.")] = 0,
    step_by_step: Annotated[bool, Option(help="Ask for reasoning first.")] = False,
    max_tokens: Annotated[int, Option(min=1, max=16384)] = 512,
    timeout: Annotated[float, Option(min=0.1, help="For each example, s.")] = 600,
    workers: Annotated[int, Option(min=1, max=256, help="Requests to a server at once.")] = 4,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Run VLABench's protocol and print LEAP's Table 1. The same command resumes."""
    from leap_core.files import write_text
    from leap_training.user_files import read_text
    from leap_training.vlabench.evaluation import Protocol, evaluate, summarise, table
    from leap_training.vlabench.examples import read_examples
    from leap_training.vlabench.prompt import PREAMBLE

    pool = read_examples(data)
    groups = [{example.column, *example.name.split("/")[:2]} for example in pool]
    known = set[str]().union(*groups)
    if unknown := set(only or ()) - known:
        raise InputError(f"{data} has no {min(unknown)}; it has {', '.join(sorted(known))}")
    examples, seen = [], Counter[str]()
    for example, group in zip(pool, groups, strict=True):
        task = example.name.rpartition("/")[0]
        seen[task] += 1
        if group & set(only or known) and seen[task] <= (limit or len(pool)):
            examples.append(example)
    preamble = read_text(prompt) if prompt else PREAMBLE
    protocol = Protocol(
        model, url, adapter, preamble, shots, step_by_step, max_tokens, seed, timeout, workers
    )
    scores = evaluate(examples, pool, protocol, out, lambda n, of: console.print(f"[{n}/{of}]"))
    summary = summarise(examples, scores)
    settings = {"model": model, "adapter": adapter, "prompt": str(prompt or "ours")}
    result = {**settings, "shots": shots, "step_by_step": step_by_step, "scores": summary}
    each = {e.name: s.model_dump(exclude_none=True) for e, s in zip(examples, scores, strict=True)}
    write_text(out / "scores.json", json.dumps({"version": 1, **result, "examples": each}))
    finish(result, as_json, table(summary))
