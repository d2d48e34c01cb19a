"""Plans by drawing: each frame comes from the pixels of the one before, and from nothing else."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import nn

from leap_core.arrays import Rgb
from leap_core.failures import InputError
from leap_core.files import Strict
from leap_core.weights import fill_network, load_weights, save_weights
from leap_planner.visual.drawing import LOOKS
from leap_planner.visual.model import FrameModel
from leap_planner.visual.parser import Fault, agent_cell, parse, read_cells
from leap_planner.visual.tokenizer import Tokenizer
from leap_planner.visual.worlds import Action, Cell, Task, finished


class Header(Strict):
    format: Literal["leap_ros visual planner"] = "leap_ros visual planner"
    version: Literal[1] = 1
    task: Task
    recipe: dict[str, Any]  # how it was trained


@dataclass(frozen=True)
class Plan:
    frames: list[Rgb]  # from the given picture to the last one drawn, valid or not
    moves: list[Action | Fault]  # between each frame and the next
    problem: str  # empty if every move is legal and the task is done

    @property
    def cells(self) -> list[Cell]:
        """Where the agent is in each valid frame."""
        valid = sum(isinstance(move, Action) for move in self.moves)
        return [agent_cell(frame) for frame in self.frames[: valid + 1]]


def shipped_path(task: Task) -> Path:
    return Path(__file__).with_name(f"{task.value}.safetensors")


class VisualPlanner(nn.Module):
    def __init__(self, task: Task, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.task, self.tokenizer = task, tokenizer
        self.model = FrameModel(tokenizer.codes)

    @classmethod
    def shipped(cls, task: Task) -> "VisualPlanner":
        return cls.load(shipped_path(task))

    @classmethod
    def load(cls, path: Path) -> "VisualPlanner":
        tensors, header = load_weights(path, Header)
        planner = cls(header.task, Tokenizer(len(LOOKS[header.task])))
        fill_network(planner, tensors, path)
        return planner

    def save(self, path: Path, recipe: dict[str, Any]) -> None:
        save_weights(path, self.state_dict(), Header(task=self.task, recipe=recipe))

    @torch.no_grad()
    def imagine(self, pictures: Rgb) -> Rgb:
        """The greedy next frame of each of N pictures."""
        frames = self.tokenizer.encode(pictures)
        return self.tokenizer.decode(self.model.generate(self.model.read(frames), frames)[:, 0])

    def plan(self, picture: Rgb) -> Plan:
        """One greedy rollout. The parser only says when to stop; it never alters a frame."""
        if picture.ndim > 3:
            raise InputError(f"a plan starts from one picture, not an array of {picture.shape}")
        if not np.isin(read_cells(picture), LOOKS[self.task]).all():
            raise InputError(f"this is not a picture of {self.task.value}")
        agent_cell(picture)
        frames, seen = [picture], set()
        moves: list[Action | Fault] = []
        while not finished(grid := read_cells(frames[-1])):
            if grid.tobytes() in seen:
                return Plan(frames, moves, f"frame {len(moves)} repeats an earlier one")
            seen.add(grid.tobytes())
            frames.append(self.imagine(frames[-1][None])[0])
            moves.append(move := parse(frames[-2], frames[-1]))
            if isinstance(move, Fault):
                kind = move.name.lower().replace("_", " ")
                return Plan(frames, moves, f"frame {len(moves)} is an invalid move: {kind}")
        return Plan(frames, moves, "")
