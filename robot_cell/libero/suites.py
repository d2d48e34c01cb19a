"""LIBERO's suites. A scene is named like `libero-goal:3`, with LIBERO's own task number."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from leap_core.failures import InputError
from leap_core.files import Strict, read_yaml
from robot_cell.libero.link import LOAD_TIMEOUT, Link

STORED_STATES = 50  # of each task
NOVEL = "libero-novel"


@dataclass(frozen=True)
class Suite:
    source: str  # LIBERO's name for it
    tasks: int
    steps: int  # in an episode, as OpenVLA's and openpi's evaluations allow


SUITES = {
    "libero-spatial": Suite("libero_spatial", 10, 220),
    "libero-object": Suite("libero_object", 10, 280),
    "libero-goal": Suite("libero_goal", 10, 300),
    "libero-90": Suite("libero_90", 90, 400),
    "libero-long": Suite("libero_10", 10, 520),
    NOVEL: Suite("libero_90", 8, 400),
}


class NovelTask(Strict):
    instruction: str
    scene_of: str
    goal: str
    init: str = ""


@cache
def novel_tasks() -> list[NovelTask]:
    return read_yaml(Path(__file__).with_name("novel.yaml"), list[NovelTask])


def split_scene(scene: str) -> tuple[str, int]:
    suite, _, number = scene.partition(":")
    if suite not in SUITES:
        raise InputError(f"there is no suite {suite}; there are {', '.join(SUITES)}")
    if not (number.isdecimal() and int(number) < SUITES[suite].tasks):
        raise InputError(f"{suite} has the tasks {suite}:0 to {suite}:{SUITES[suite].tasks - 1}")
    return suite, int(number)


def instructions_of(suite: str, link: Link) -> list[str]:
    listed: list[str] = link.ask("tasks", LOAD_TIMEOUT, suite=SUITES[suite].source)["instructions"]
    return [task.instruction for task in novel_tasks()] if suite == NOVEL else listed


def load_request(scene: str, seed: int) -> dict[str, Any]:
    suite, number = split_scene(scene)
    request = {"suite": SUITES[suite].source, "task": number, "seed": seed, "goal": "", "init": ""}
    if suite == NOVEL:
        task = novel_tasks()[number]
        return request | {"task": task.scene_of, "goal": task.goal, "init": task.init}
    if seed >= STORED_STATES:
        raise InputError(f"LIBERO stores {STORED_STATES} layouts a task, so the last seed is 49")
    return request
