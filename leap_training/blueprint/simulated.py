"""The planners' training set: JSONL rows of an image, a prompt and the steps that answer it."""

import random
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leap_core.arrays import Rgb
from leap_core.failures import InputError
from leap_core.files import atomic_path
from leap_core.vlm.backend import Question
from leap_core.vlm.text import normalise
from leap_planner.blueprint_language import blueprint_question
from leap_training.blueprint.rows import Row, write_rows
from leap_training.blueprint.wordings import Wordings, is_held_out
from primitive_assembler.library import load_library
from primitive_assembler.library_search import LibrarySearch
from primitive_assembler.planner_language import primitive_question, spell
from robot_cell.sim.tasks import FIRST_TRAINING_SEED, load_tasks
from robot_cell.sim.world import World

PRIMITIVE_SHARE = 0.27  # of the rows; that planner has less to learn


def random_pictures(count: int, seed: int = 0) -> list[Rgb]:
    """Coloured rectangles, which keep a plan from depending on what one cell looks like."""
    generator = np.random.default_rng(seed)
    pictures = []
    for _ in range(count):
        picture = np.full((480, 640, 3), generator.integers(0, 256, 3), np.uint8)
        for _ in range(generator.integers(0, 20)):
            x, y, width, height = generator.integers((0, 0, 10, 10), (640, 480, 250, 250)).tolist()
            colour = generator.integers(0, 256, 3).tolist()
            cv2.rectangle(picture, (x, y), (x + width, y + height), colour, cv2.FILLED)
        pictures.append(picture)
    return pictures


def scene_pictures(count: int, seed: int = 0) -> list[Rgb]:
    """First frames of the first task in the simulated cell, on seeds that evaluation never uses."""
    task = load_tasks()["T1"]
    first = FIRST_TRAINING_SEED + seed * count
    return [World(task, first + index).capture()[0].rgb for index in range(count)]


def write_dataset(path: Path, pictures: Sequence[Rgb], rows: int = 4000, seed: int = 0) -> None:
    """Write `rows` generated examples for both planners, with the pictures in a folder beside."""
    if not pictures or rows < 1:
        raise InputError("a data set needs at least one picture and one row")
    names = [f"{path.stem}-images/{index:04d}.png" for index in range(len(pictures))]
    for name, picture in zip(names, pictures, strict=True):
        with atomic_path(path.parent / name) as scratch:
            Image.fromarray(picture).save(scratch)
    choose = random.Random(seed)
    shown: dict[str, list[str]] = {}
    lines = []
    for question, steps in islice(_examples(seed), rows):
        # Rows train several times faster in packs that share a context and a picture, so each
        # picture serves a run of rows.
        queue = shown.setdefault(question.context, [])
        if not queue:
            queue.extend([choose.choice(names)] * 24)
        row = Row(image=queue.pop(), context=question.context, prompt=question.request, steps=steps)
        lines.append(row)
    write_rows(path, lines)


def _examples(seed: int) -> Iterator[tuple[Question, list[str]]]:
    wordings, choose = Wordings(seed), random.Random(f"share {seed}")
    search = LibrarySearch(load_library())
    while True:
        is_step = choose.random() < PRIMITIVE_SHARE
        wording = wordings.step() if is_step else wordings.instruction()
        if is_held_out(wording.text):
            continue
        text = normalise(wording.text)
        refusal = [wording.refusal.value] if wording.refusal else []
        if is_step:
            question = primitive_question(text, search.nearest(text))
            yield question, refusal or [spell(wording.primitives)]
        else:
            yield blueprint_question(text), [*wording.steps, *refusal]
