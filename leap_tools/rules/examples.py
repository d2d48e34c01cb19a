"""The demonstrations that rules are tried on."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from leap_core.failures import InputError, TaskError
from leap_core.primitives import Kind, Primitive
from primitive_assembler.boundaries import Search
from primitive_assembler.recording import Recording

MOST_EPISODES = 100
RATES = (10, 20, 50)  # Hz


@dataclass(frozen=True, eq=False)
class Example:
    """One primitive of an episode. It starts where the one before should have ended."""

    name: str
    search: Search
    index: int
    start: int  # frame
    end: float  # s
    sure: bool  # the end is true or the user's, rather than what other rules found

    @property
    def kind(self) -> Kind:
        return self.search.plan[self.index].kind


def examples_of(
    name: str,
    recording: Recording,
    plan: tuple[Primitive, ...],
    ends: Collection[float],
    sure: bool = True,
) -> Iterator[Example]:
    search, start = Search(recording, plan), 0
    for index, end in enumerate(ends):
        yield Example(name, search, index, start, end, sure)
        start = int(recording.time.searchsorted(end - 1e-6)) + 1


def load_examples(
    folder: Path | None, seed: int = 0, only_corrected: bool = False
) -> list[Example]:
    return _from_folder(folder, only_corrected) if folder else _simulated(seed)


def _simulated(seed: int) -> list[Example]:
    """One human-like episode of each simulated task, at each rate."""
    from leap_training.human_episodes import human_episodes, human_tasks

    episodes = human_episodes(len(human_tasks()), seed)
    return [
        example
        for item in episodes
        for rate in RATES
        for example in examples_of(f"{item.name} at {rate} Hz", item.at(rate), item.plan, item.ends)
    ]


def _from_folder(folder: Path, only_corrected: bool) -> list[Example]:
    """The first corrected episodes of a disassembly; if there are none, the first that it kept."""
    from leap_training.segments import recordings

    chosen = list(islice((p for p in recordings(folder) if p[0].corrected), MOST_EPISODES))
    if not chosen and only_corrected:
        raise InputError(f"no episode has its `ends` given in {folder / 'corrections.yaml'}")
    kept = (pair for pair in recordings(folder) if not pair[0].discarded)
    examples: list[Example] = []
    for outcome, recording in chosen or islice(kept, MOST_EPISODES):
        name, ends = f"episode {outcome.episode}", recording.time[list(outcome.ends)].tolist()
        try:
            examples += examples_of(name, recording, outcome.primitives, ends, outcome.corrected)
        except TaskError as error:
            raise InputError(f"{name} of {folder}: {error}") from error
    if not examples:
        raise InputError(f"{folder} has no episode that was kept or corrected")
    return examples
