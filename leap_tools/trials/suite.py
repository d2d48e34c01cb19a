"""Which tasks a suite's name or file stands for."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from leap_core.failures import InputError, TaskError
from leap_core.spelling import require_known
from leap_tools.simulation import check_seed
from robot_cell.libero import suites as libero
from robot_cell.libero.link import Link
from robot_cell.sim.layout import draw_layout
from robot_cell.sim.suite_file import OwnTask, SuiteFile, read_suite_file
from robot_cell.sim.tasks import Task, load_tasks, suite_tasks

_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True)
class Entry:
    name: str
    instruction: str
    task: Task | None = None  # None for one of LIBERO's

    @property
    def own(self) -> OwnTask | None:
        return self.task if isinstance(self.task, OwnTask) else None


@dataclass(frozen=True)
class Suite:
    name: str
    file: SuiteFile
    source: bytes  # the file as it was read; empty for a shipped suite
    entries: tuple[Entry, ...]

    @property
    def in_libero(self) -> bool:
        return self.entries[0].task is None

    def check(self, robot: str, seeds: range) -> None:
        """Whatever would end the run half way is refused before it starts."""
        if self.in_libero and robot != "libero":
            raise InputError(f"LIBERO's tasks run in LIBERO, and not on the robot {robot}")
        if robot == "libero" and not self.in_libero:
            raise InputError("the robot libero runs only the libero- suites")
        for seed in (seeds[0], seeds[-1]):
            check_seed(seed)
        for entry in self.entries if robot != "ur5e" else ():
            if entry.task is None:
                libero.load_request(entry.name, seeds[-1])
            elif robot == "sim" and not entry.task.goals:
                raise InputError(f"{entry.name} has no `goals`, so only an operator can judge it")
            elif robot == "mock" and entry.task.disturbance:
                raise InputError(f"{entry.name} is disturbed in mid-task, which only sim can do")
            elif entry.own:
                draw_layout(entry.own, seeds[0])


def read_suite(choice: str, libero_python: str = "") -> Suite:
    path = Path(choice).expanduser()
    if path.suffix.lower() in _SUFFIXES or path.is_file():
        name, file, source = path.stem, read_suite_file(path), path.read_bytes()
    elif choice.strip():
        name, file, source = choice, SuiteFile(tasks={choice: None}), b""
    else:
        raise InputError("name a suite, a task or a file")
    tasks = [pair for given, own in file.tasks.items() for pair in _expand(given, own)]
    names = [name for name, _ in tasks]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{choice} has the task {twice[0]} twice")
    if len({task is None for _, task in tasks}) > 1:
        raise InputError(f"{choice} mixes LIBERO's tasks with others; give each kind its own file")
    entries = [Entry(name, task.instruction, task) for name, task in tasks if task]
    return Suite(name, file, source, tuple(entries or _ask_libero(names, libero_python)))


def _expand(name: str, own: OwnTask | None) -> Iterator[tuple[str, Task | None]]:
    if own:
        yield name, own
    elif name in libero.SUITES:
        yield from ((f"{name}:{number}", None) for number in range(libero.SUITES[name].tasks))
    elif name.partition(":")[0] in libero.SUITES:
        yield "{}:{}".format(*libero.split_scene(name)), None
    else:
        suites = dict.fromkeys(task.suite for task in load_tasks().values())
        require_known(name, [*suites, *libero.SUITES, *load_tasks()], "suite or task")
        yield from (suite_tasks(name) or {name: load_tasks()[name]}).items()


def _ask_libero(scenes: list[str], python: str) -> list[Entry]:
    parts = [libero.split_scene(scene) for scene in scenes]
    with closing(Link(python, quiet=True)) as link:
        try:
            said = {suite: libero.instructions_of(suite, link) for suite in dict(parts)}
        except TaskError as error:
            hint = f"Does `{python} -c 'import libero.libero.benchmark'` work?"
            raise InputError(f"{error.text.rstrip('.')}. {hint}") from error
    return [Entry(f"{suite}:{number}", said[suite][number]) for suite, number in parts]
