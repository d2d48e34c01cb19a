"""Layouts in the paper's JSON Lines format. Only `meta` is read; distances are worked out anew."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, ValidationError

from leap_core.failures import InputError
from leap_core.files import describe
from leap_planner.visual.worlds import (
    AGENT,
    GOAL,
    PRINTER,
    TABLE,
    WALLS,
    Cell,
    Grids,
    Task,
    check_size,
    has,
    lake,
    neighbour,
    put,
)
from leap_training.user_files import read_text
from leap_training.visual.progress import UNREACHABLE, steps_left

# Gymnasium writes a row as one string, and the paper as a list.
_Letters = Annotated[
    list[Literal["S", "F", "H", "G"]],
    BeforeValidator(lambda row: list(row) if isinstance(row, str) else row),
]


class _Lake(BaseModel):
    layout: list[_Letters]

    def grid(self) -> Grids:
        _check_rows([len(row) for row in self.layout])
        letters = np.array(self.layout)
        starts, goals = np.argwhere(letters == "S").tolist(), np.argwhere(letters == "G").tolist()
        if len(starts) != 1 or len(goals) != 1:
            raise InputError(f"a lake has one S and one G, not {len(starts)} and {len(goals)}")
        return lake(letters == "H", (starts[0][0], starts[0][1]), (goals[0][0], goals[0][1]))


class _Walls(BaseModel):
    north: bool
    east: bool
    south: bool
    west: bool


class _Maze(BaseModel):
    layout: list[list[_Walls]]
    start_pos: int  # in reading order
    target_pos: int

    def grid(self) -> Grids:
        _check_rows([len(row) for row in self.layout])
        sides = [[[closed for _, closed in cell] for cell in row] for row in self.layout]
        grid: Grids = (np.array(sides) @ WALLS).astype(np.int16)
        for direction, wall in enumerate(WALLS):
            facing = neighbour(has(grid, WALLS[(direction + 2) % 4]), direction, outside=True)
            if len(wrong := np.argwhere(facing & ~has(grid, wall))):
                side = list(_Walls.model_fields)[direction]
                raise InputError(f"cell {wrong[0].tolist()} opens {side} onto a wall or the edge")
        put(grid, divmod(self.start_pos, grid.shape[1]), AGENT, "start")
        put(grid, divmod(self.target_pos, grid.shape[1]), GOAL, "goal")
        return grid


class _Room(BaseModel):
    level: int
    start_pos: Cell
    printer_pos: Cell
    table_pos: list[Cell]

    def grid(self) -> Grids:
        check_size(self.level, self.level)
        grid = np.zeros((self.level, self.level), np.int16)
        for cell in self.table_pos:
            put(grid, cell, TABLE, "table")
        # Only then is there one table cell within reach, and so one picture of a drop.
        if not self.table_pos or np.prod(np.ptp(self.table_pos, axis=0) + 1) != len(self.table_pos):
            raise InputError("the table's cells must fill a rectangle")
        put(grid, self.printer_pos, PRINTER, "printer")
        put(grid, self.start_pos, AGENT, "start")
        return grid


class _Row(BaseModel):
    meta: dict[str, object]


def read_layouts(path: Path) -> tuple[Task, list[Grids]]:
    tasks, grids = set(), []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            task, grid = _read_row(_Row.model_validate_json(line).meta)
        except ValidationError as error:
            raise InputError(f"{path}, line {number}: {describe(error)[:300]}") from error
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
        tasks.add(task)
        grids.append(grid)
    if len(tasks) != 1:
        found = " and ".join(sorted(task.value for task in tasks)) or "nothing"
        raise InputError(f"{path} must hold layouts of one task, and holds {found}")
    return tasks.pop(), grids


def _read_row(meta: dict[str, object]) -> tuple[Task, Grids]:
    match meta:
        case {"printer_pos": _}:
            task, grid = Task.MINIBEHAVIOR, _Room.model_validate(meta).grid()
        case {"layout": [[dict(), *_], *_]}:
            task, grid = Task.MAZE, _Maze.model_validate(meta).grid()
        case _:
            task, grid = Task.FROZENLAKE, _Lake.model_validate(meta).grid()
    if steps_left(grid[None])[0] >= UNREACHABLE:
        raise InputError("the layout has no solution")
    return task, grid


def _check_rows(lengths: list[int]) -> None:
    if len(set(lengths)) > 1:
        raise InputError(f"the layout's rows differ in length: {lengths[:20]}")
    check_size(len(lengths), max(lengths, default=0))
