"""Fills the report's page, which needs no other file and no network."""

import base64
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import jinja2

from leap_core.files import atomic_path, write_text
from leap_core.primitives import canonical_instruction
from leap_core.ros import topics
from leap_ros.msg import Decision
from leap_tools.bags.account import account
from leap_tools.bags.run import Attempt, Run
from leap_tools.report.diagnosis import Diagnosis
from leap_tools.report.film import FPS, shoot
from leap_tools.report.spans import spans
from leap_tools.report.timeline import timeline

_SEEDS = {Decision.NO_CHANCE: "draws none", Decision.UNKNOWN_SEED: "the server's own"}
_ANSWERS = {"blueprint": topics.BLUEPRINT, "primitives": topics.PROPOSAL, "route": topics.ROUTES}


def write_page(
    run: Run,
    diagnosis: Diagnosis,
    page: Path,
    achieved: bool | None = None,
    video: Path | None = None,
) -> None:
    with ExitStack() as stack:
        video = video or Path(stack.enter_context(tempfile.TemporaryDirectory()), "video.mp4")
        with atomic_path(video) as scratch:
            stamps = shoot(run, scratch)
        film = _embedded(video.read_bytes()) if stamps else ""
    run.start = run.start or next(iter(stamps), 0.0)
    data = timeline(run) | {"fps": FPS, "frames": [round(t - run.start, 3) for t in stamps]}
    folder = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=folder, autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}  # and in our order
    text = environment.get_template("page.html").render(
        title=run.state.instruction or run.bag.path.name,
        verdict=verdict(run, achieved),
        success=run.ended and not run.failure and achieved is not False,
        diagnosis=diagnosis,
        film=film,
        data=data,
        attempts=[_attempt(run, attempt) for attempt in run.attempts],
        configs=[_config(run, node) for node in sorted(run.configs)],
        rules=run.facts("switch_monitor").get("rules"),
        account=account(run),
    )
    write_text(page, text)


def verdict(run: Run, achieved: bool | None) -> str:
    if run.failure:
        return run.failure.text
    if not run.ended:
        return "The bag does not say how the task ended." if run.id else "The bag holds no task."
    return {
        True: "Done, and confirmed from outside the loop.",
        False: "The loop reported success, but the task was not done.",
        None: "Done, by the loop's own checks.",
    }[achieved]


def _attempt(run: Run, attempt: Attempt) -> dict[str, Any]:
    times = {span.index: span.moments for span in spans(run, attempt)}
    routes = getattr(attempt.messages.get(topics.ROUTES), "routes", ())
    return {
        "blueprint": attempt.blueprint,
        "setback": attempt.setback,
        "rows": [
            {
                "primitive": str(primitive),
                "told": canonical_instruction(primitive.kind),
                "ran": [times[index][i].stamp - run.start for i in (0, -1) if index in times],
            }
            for index, primitive in enumerate(attempt.plan)
        ],
        "routes": [
            {"refusal": route.refusal, "picture": _embedded(bytes(route.filmstrip))}
            for route in routes
            if route.filmstrip
        ],
        "decisions": [
            {
                "subject": subject,
                "inputs": ", ".join(choice.inputs),
                "seed": _SEEDS.get(choice.seed, choice.seed),
                "count": sum(subject in moment.decisions for moment in attempt.moments) or 1,
                "seconds": _duration(attempt, subject),
            }
            for subject, choice in attempt.decisions.items()
        ],
    }


def _duration(attempt: Attempt, subject: str) -> str:
    """Of the decisions that are made once."""
    ended = attempt.recorded_at.get(_ANSWERS[subject]) if subject in _ANSWERS else None
    if subject == "grounding" and attempt.moments:
        ended = attempt.moments[0].answers[topics.MASKS][0]
    return f"{max(0.0, ended - attempt.decisions[subject].recorded_at):.2f}" if ended else ""


def _config(run: Run, node: str) -> dict[str, Any]:
    config, facts = run.configs[node], run.facts(node)
    facts.pop("rules", None)
    hashes = dict(zip(config.files, config.sha256, strict=False))
    return {
        "node": node,
        "version": config.version,
        "values": run.parameters(node) | facts | hashes,
    }


def _embedded(data: bytes) -> str:
    return base64.b64encode(data).decode()
