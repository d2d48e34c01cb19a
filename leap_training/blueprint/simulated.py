"""The shipped adapter's training set: generated wordings, and simulated scenes to count in."""

import random
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path

from leap_core.arrays import Rgb
from leap_core.failures import InputError, TaskError
from leap_core.pictures import write_picture
from leap_core.vlm.idioms import plain_request
from leap_core.vlm.lexicon import Act
from leap_core.vlm.steps import Step
from leap_planner.blueprint_language import CONTEXT
from leap_training.blueprint import vocabulary
from leap_training.blueprint.rows import Row, write_rows
from leap_training.blueprint.scenes import counted_scenes, random_pictures, scene_pictures
from leap_training.blueprint.wordings import Wordings, is_held_out
from primitive_assembler.library_examples import Example, example_of, sort_of
from primitive_assembler.planner_language import primitive_choice, spell

_ROWS_A_PICTURE = 100
_PRIMITIVE_ROWS = 10  # of those; that planner has less to learn
_HIGH_PLACES = {"drawer", *map(sort_of, vocabulary.HIGH_SURFACES)}

Text = tuple[str, str, list[str]]  # a context, a prompt and its answer


def write_simulated(path: Path, rows: int = 6000, scenes: int = 1200, seed: int = 0) -> int:
    """Write `rows` worded examples and the counts of `scenes` scenes; return the rows written."""
    if min(rows, scenes) < 0 or not rows + scenes:
        raise InputError("a data set needs some rows or some scenes")
    numbers = count()

    def store(picture: Rgb) -> str:
        name = f"{path.stem}-images/{next(numbers):05d}.jpg"
        write_picture(path.parent / name, picture)
        return name

    def worded() -> Iterator[Row]:
        texts = islice(training_texts(seed), rows)
        # No answer here depends on the picture, so half are unlike the cell.
        for picture in chain.from_iterable(
            zip(scene_pictures(seed), random_pictures(seed), strict=False)
        ):
            if not (run := list(islice(texts, _ROWS_A_PICTURE))):
                return
            image = store(picture)
            yield from (Row(image=image, context=c, prompt=p, steps=s) for c, p, s in run)

    def counted() -> Iterator[Row]:
        for scene in islice(counted_scenes(seed), scenes):
            image = store(scene.picture)
            for what, points in scene.points.items():
                yield Row(image=image, prompt=what, steps=[str(len(points))], points=points)

    return write_rows(path, chain(worded() if rows else (), counted()))


def training_texts(seed: int = 0) -> Iterator[Text]:
    """All the text that the language model is trained on, without end."""
    blueprints, primitives = (
        (text for text in texts if not is_held_out(str(text)))
        for texts in (_blueprint_texts(seed), _primitive_texts(seed))
    )
    while True:
        yield from islice(blueprints, _ROWS_A_PICTURE - _PRIMITIVE_ROWS)
        yield from islice(primitives, _PRIMITIVE_ROWS)


def _blueprint_texts(seed: int) -> Iterator[Text]:
    wordings = Wordings(seed)
    while True:
        wording = wordings.instruction()
        refusal = [wording.refusal.value] if wording.refusal else []
        if len(wording.text) <= 200:
            yield CONTEXT, plain_request(wording.text), [*wording.steps, *refusal]


def _primitive_texts(seed: int) -> Iterator[Text]:
    """Runs of five steps that leave the model a choice, each run with a library of its own."""
    wordings, choose = Wordings(seed + 1), random.Random(seed)

    def steps(act: Act) -> Iterator[tuple[str, Step]]:
        while True:
            if (wording := wordings.step()).meanings[0].act is act:
                yield wording.steps[0], wording.meanings[0]

    while True:
        source = steps(choose.choices((Act.PUT, Act.OPEN, Act.CLOSE), (8, 1, 1))[0])
        library = [_demonstrated(step) for _, step in islice(source, 3)]
        if len({example.primitives[-2:][0].kind for example in library}) == 1:
            continue
        runs: dict[str, list[Text]] = {}
        for text, step in islice(source, 200):
            try:
                choice = primitive_choice(text, library)
            except TaskError:
                continue
            answer, context = spell(_demonstrated(step).primitives), choice.question.context
            if len(choice.options) > 1 and answer in choice.options:
                runs.setdefault(context, []).append((context, text, [answer]))
                if len(runs[context]) == 5:
                    yield from runs[context]
                    break


def _demonstrated(step: Step) -> Example:
    """As our cell does it: a high place is reached by a lift, and what is hinged is swung."""
    if step.act is Act.PUT:
        is_high = sort_of(step.target) in _HIGH_PLACES
        return example_of(step, "grasp lift place" if is_high else "grasp move place")
    if sort_of(step.object) != "drawer":
        return example_of(step, "rotate")
    return example_of(step, "pull" if step.act is Act.OPEN else "push")
