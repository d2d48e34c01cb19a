import copy
import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from leap_core.failures import InputError
from leap_core.pictures import read_picture
from leap_core.weights import load_weights
from leap_planner.visual.drawing import draw
from leap_planner.visual.parser import judge, read_cells
from leap_planner.visual.planner import Header, VisualPlanner, shipped_path
from leap_planner.visual.worlds import AGENT, WALLS, Task, finished, has, lake, successors
from leap_training.commands.visual import app
from leap_training.visual import objectives, tokens, training
from leap_training.visual.layout_files import read_layouts
from leap_training.visual.layouts import TRAINED_SIDES, held_out_layouts, scenery, training_layouts
from leap_training.visual.progress import rewards, steps_left
from leap_training.visual.runs import Recipe
from leap_training.visual.scoring import score
from leap_training.visual.walks import random_step, random_walks, shortest_paths

PAPER_FILES = {
    Task.FROZENLAKE: "vprl_test/frozenlake_test.jsonl",
    Task.MINIBEHAVIOR: "vprl_test/minibehaviour_test.jsonl",
}
ROOM = {"level": 4, "start_pos": [0, 0], "printer_pos": [0, 2], "table_pos": [[3, 0], [3, 1]]}
HOLES = np.array([[0, 0, 0, 0, 0], [0, 1, 0, 0, 0]], bool)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def rows(*metas):
    return "".join(json.dumps({"meta": meta}) + "\n" for meta in metas)


def maze(*walls):
    """2×2, from the first cell to the last."""
    cells = [{s: s[0] in closed for s in ("west", "south", "east", "north")} for closed in walls]
    return {"layout": [cells[:2], cells[2:]], "start_pos": 0, "target_pos": 3}


def paper_file(task):
    if "LEAP_TEST_DATA" not in os.environ:
        pytest.skip("needs LEAP_TEST_DATA")
    return Path(os.environ["LEAP_TEST_DATA"], PAPER_FILES[task])


def breadth_first(grid):
    frontier, seen, depth = [grid], set(), 0
    while not finished(np.stack(frontier)).any():
        results, legal = successors(np.stack(frontier))
        fresh = {state.tobytes(): state for state in results[legal] if state.tobytes() not in seen}
        frontier, seen, depth = list(fresh.values()), seen | set(fresh), depth + 1
    return depth


@pytest.fixture
def quick_tokenizer(monkeypatch):
    shipped = {task: VisualPlanner.shipped(task).tokenizer for task in Task}
    monkeypatch.setattr(training, "train_tokenizer", lambda task: copy.deepcopy(shipped[task]))


@pytest.mark.parametrize("task", Task)
def test_distances_and_paths_agree_with_a_search_over_whole_states(task):
    random, layouts = np.random.default_rng(0), held_out_layouts(task, 5)[:15]
    states = random.choice(random_walks(layouts, random), 25)
    assert steps_left(states).tolist() == [breadth_first(state) for state in states]
    before, after = shortest_paths(layouts, random)
    assert len(before) == steps_left(layouts).sum()
    assert (rewards(before, after, judge(before, after)) == 1).all()


def test_a_generated_maze_is_a_tree():
    mazes = held_out_layouts(Task.MAZE, 6)
    assert (sum((~has(mazes, wall)).sum((1, 2)) for wall in WALLS) == 2 * 35).all()
    assert len(mazes) == len(np.unique(mazes, axis=0)) == 250


def test_a_random_step_takes_each_legal_action_equally_often():
    states = np.tile(lake(HOLES, (0, 1), (0, 4)), (2000, 1, 1))
    counts = np.bincount(judge(states, random_step(states, np.random.default_rng(0))))
    assert counts / 2000 == pytest.approx([0, 0.5, 0, 0.5], abs=0.04)


def test_the_progress_reward():
    start = lake(HOLES, (0, 1), (0, 4))
    before, after = np.tile(start, (4, 1, 1)), np.tile(start & ~AGENT, (4, 1, 1))
    after[range(4), [0, 0, 1, 0], [2, 0, 1, 3]] |= AGENT  # nearer, further, a hole, a jump
    assert rewards(before, after, judge(before, after)).tolist() == [1, 0, -5, -5]


def test_the_metrics_of_a_planner_that_only_goes_right():
    def imagine(pictures):
        grids = read_cells(pictures)
        return draw(grids & ~AGENT | np.roll(grids & AGENT, 1, 2))

    # Optimal; into the hole; optimal for two steps of three, then valid and wrong.
    layouts = [
        lake(HOLES, *ends) for ends in [((0, 0), (0, 4)), ((1, 0), (1, 2)), ((0, 0), (1, 2))]
    ]
    result = score(imagine, layouts)
    assert result["exact_match"] == pytest.approx(1 / 3)
    assert result["progress_rate"] == pytest.approx((1 + 0 + 2 / 3) / 3)
    assert result["invalid_failure_ratio"] == 0.5
    assert result["by_size"]["2x5"]["invalid_moves"] == {"into_hole": 1}


def test_the_grpo_gradient_is_that_of_the_plain_formula_on_parsed_pixels():
    torch.manual_seed(0)
    planner = VisualPlanner.shipped(Task.FROZENLAKE)
    model, tokenizer, reference = planner.model, planner.tokenizer, copy.deepcopy(planner.model)
    model.merge.weight.data.zero_()  # so that it errs
    states = held_out_layouts(Task.FROZENLAKE, 4)[:24]
    cache = tokens.TokenCache(Task.FROZENLAKE, tokenizer)
    ours = objectives.grpo_loss(model, reference, cache, states, np.random.default_rng(0))

    frames = tokenizer.encode(draw(states))
    draws = torch.from_numpy(1 - np.random.default_rng(0).random((24, 10, 16), np.float32))
    samples = model.generate(model.read(frames), frames, draws, 1.1).flatten(0, 1)
    before, after = states.repeat(10, 0), read_cells(tokenizer.decode(samples))
    earned = torch.tensor(rewards(before, after, judge(before, after))).float().view(24, 10)
    advantage = (earned - earned.mean(1, True)) / (earned.std(1, keepdim=True) + 1e-4)
    assert advantage.any()
    frames = frames.repeat_interleave(10, 0)
    log_p, log_q = (
        m.log_probabilities(m.read(frames), frames, samples, 1.1) for m in (model, reference)
    )
    kl = (log_q - log_p).exp() - (log_q - log_p) - 1
    plain = (0.001 * kl - (log_p - log_p.detach()).exp() * advantage.view(-1, 1)).sum(1).mean()
    gradients = [torch.autograd.grad(loss, list(model.parameters())) for loss in (ours, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-2)


@pytest.mark.parametrize("task", Task)
def test_training_shares_no_scenery_with_test_or_excluded_layouts(task):
    side = TRAINED_SIDES[task][0]  # the smallest has so few that chance would not do
    excluded = list(training_layouts(task, side, 30, seed=0))
    trained = {scenery(grid) for grid in training_layouts(task, side, 1000, 0, excluded)}
    assert len(trained) > 50
    assert trained.isdisjoint(map(scenery, [*excluded, *held_out_layouts(task, side)]))


@pytest.mark.parametrize("task", Task)
def test_the_shipped_weights_were_trained_without_the_test_layouts(task):
    recipe = Recipe.model_validate(load_weights(shipped_path(task), Header)[1].recipe)
    tests = read_layouts(paper_file(task))[1] if task in PAPER_FILES else []
    sides = TRAINED_SIDES[task]
    layouts = [
        training_layouts(task, s, recipe.layouts_per_side, recipe.seed, tests) for s in sides
    ]
    assert (recipe.method, recipe.data) == ("vprl", training.digest(layouts))
    tests += [grid for side in sides for grid in held_out_layouts(task, side)]
    assert set(map(scenery, tests)).isdisjoint(scenery(g) for grids in layouts for g in grids)


@pytest.mark.parametrize(("task", "least"), [(Task.FROZENLAKE, 0.96), (Task.MINIBEHAVIOR, 0.9)])
def test_the_papers_layouts_have_its_path_lengths_and_are_solved(task, least):
    path = paper_file(task)
    lengths = [len(json.loads(line)["input_state"]) - 1 for line in path.read_text().splitlines()]
    assert [steps_left(grid[None])[0] for grid in read_layouts(path)[1]] == lengths
    assert json.loads(run("visual-eval", "--layouts", path, "--json"))["exact_match"] >= least


@pytest.mark.parametrize(("task", "side", "least"), [("frozenlake", 7, 0.6), ("maze", 4, 0.9)])
def test_the_shipped_weights_solve_generated_layouts(task, side, least):
    result = json.loads(run("visual-eval", "--task", task, "--side", side, "--json"))
    assert result["layouts"] == 250
    assert result["progress_rate"] >= result["exact_match"] >= least


@pytest.mark.parametrize(
    ("meta", "task", "length"),
    [
        ({"layout": [["S", "H"], ["F", "G"]]}, Task.FROZENLAKE, 2),
        ({"layout": ["SHG", "FFF"]}, Task.FROZENLAKE, 4),
        (maze("nws", "ne", "nws", "se"), Task.MAZE, 2),
        (ROOM, Task.MINIBEHAVIOR, 5),
    ],
)
def test_layout_files_are_read_as_windows_saves_them(tmp_path, meta, task, length):
    path = tmp_path / "layouts.jsonl"
    path.write_text(rows(meta, meta) + "\n", encoding="utf-8-sig", newline="\r\n")
    found, grids = read_layouts(path)
    assert (found, steps_left(np.stack(grids)).tolist()) == (task, [length] * 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds nothing"),
        ("\n{", "line 2: .*JSON"),
        (rows({}), "layout: Field required"),
        (rows({"layout": []}), "2 to 16 cells"),
        (rows({"layout": ["SX", "FG"]}), "layout.0.1"),
        (rows({"layout": ["SF", "G"]}), "differ in length"),
        (rows({"layout": ["SS", "FG"]}), "one S and one G"),
        (rows({"layout": ["SH", "HG"]}), "no solution"),
        (rows(maze("nws", "ne", "ws", "se")), r"\[1, 0\] opens north"),
        (rows(ROOM | {"level": 10**9}), "2 to 16 cells"),
        (rows(ROOM | {"start_pos": [3, 0]}), "already taken"),
        (rows(ROOM | {"table_pos": [[3, 0], [2, 1]]}), "rectangle"),
        (rows(ROOM, {"layout": ["SF", "FG"]}), "holds frozenlake and minibehavior"),
    ],
)
def test_a_bad_layout_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "layouts.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        run("visual-eval", "--layouts", tmp_path / "layouts.jsonl")


def test_weights_for_another_task_are_refused():
    with pytest.raises(InputError, match="is for maze, not frozenlake"):
        run("visual-eval", "--task", "frozenlake", "--weights", shipped_path(Task.MAZE))


def test_a_tokenizer_learns_every_look(monkeypatch):
    monkeypatch.setattr(tokens, "_STEPS", 150)
    torch.manual_seed(0)
    tokenizer, grids = tokens.train_tokenizer(Task.FROZENLAKE), held_out_layouts(Task.FROZENLAKE, 3)
    assert (read_cells(tokenizer.decode(tokenizer.encode(draw(grids)))) == grids).all()


@pytest.mark.usefixtures("quick_tokenizer")
def test_an_interrupted_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "REPORT_EVERY", 4)
    monkeypatch.setattr(training, "_PROBED_STATES", 2)
    options = {"layouts_per_side": 9, "steps": 6, "stage_1_steps": 2, "batch_size": 4, "seed": 0}

    def train(name, **changes):
        out = tmp_path / f"{name}.safetensors"
        training.train(Task.MINIBEHAVIOR, out, tmp_path / name, method="vprl", **options | changes)
        return out.read_bytes()

    def interrupt(report):
        reported.append(report.step)
        if report.step < 6:
            raise KeyboardInterrupt

    reported = []
    for _ in range(2):  # between the stages, and within the second
        with pytest.raises(KeyboardInterrupt):
            train("broken", on_report=interrupt)
    assert train("broken", on_report=interrupt) == train("whole")
    assert reported == [2, 4, 6]
    with pytest.raises(InputError, match="a run with steps"):
        train("whole", steps=7)


@pytest.mark.usefixtures("quick_tokenizer")
def test_the_baseline_trains_is_scored_and_is_plotted_from_the_command_line(tmp_path):
    layouts, out = tmp_path / "rooms.jsonl", tmp_path / "vpft.safetensors"
    layouts.write_text(rows(ROOM))
    options = "--task minibehavior --method vpft --steps 2 --layouts-per-side 9"
    run("visual", *options.split(), "--exclude", layouts, "--out", out)
    assert load_weights(out, Header)[1].recipe["excluded"] == 1
    assert "1 of 1 failed" in run("visual-eval", "--weights", out, "--layouts", layouts)
    run("visual-curves", tmp_path / "vpft.run", "--out", tmp_path / "curves.png")
    assert read_picture(tmp_path / "curves.png").std() > 0


@pytest.mark.slow
def test_a_short_vprl_run_learns_to_cross_lakes(tmp_path):
    out = tmp_path / "lake.safetensors"
    run("visual", "--steps", 1200, "--stage-1-steps", 400, "--out", out)
    assert json.loads(run("visual-eval", "--weights", out, "--json"))["exact_match"] > 0.9
