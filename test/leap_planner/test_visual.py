import numpy as np
import pytest
import torch

from leap_core.failures import InputError
from leap_planner.visual.drawing import CELL, LOOKS, draw
from leap_planner.visual.model import FrameModel
from leap_planner.visual.parser import TOLERANCE, Fault, agent_cell, parse, read_cells
from leap_planner.visual.planner import VisualPlanner, shipped_path
from leap_planner.visual.propagation import propagate
from leap_planner.visual.tokenizer import Tokenizer
from leap_planner.visual.worlds import (
    AGENT,
    GOAL,
    HOLE,
    PRINTER,
    STEPS,
    TABLE,
    WALLS,
    Action,
    Task,
    lake,
)

LETTERS = {
    ".": 0,
    "A": AGENT,
    "G": GOAL,
    "*": AGENT | GOAL,
    "H": HOLE,
    "h": AGENT | HOLE,
    "T": TABLE,
    "t": AGENT | TABLE,
    "P": PRINTER,
    "C": AGENT | PRINTER,
    "D": TABLE | PRINTER,
    "]": WALLS[1],
    "[": WALLS[3],
    ")": AGENT | WALLS[1],
    "(": AGENT | WALLS[3],
}


def picture(text):
    return draw(np.array([[LETTERS[letter] for letter in row] for row in text.split()], np.int16))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("..G .A.", ".AG ...", Action.UP),
        (".AG ...", "..* ...", Action.RIGHT),
        (")[G ...", "][G A..", Action.DOWN),
        (".CT ..T", "C.T ..T", Action.LEFT),
        ("PAT ..T", ".CT ..T", Action.PICK),
        (".CT ..T", ".AD ..T", Action.DROP),
        (".AG ...", "..G ...", Fault.AGENT_VANISHED),
        (".AG ...", "AAG ...", Fault.SEVERAL_AGENTS),
        (".AG ...", ".AG ...", Fault.STOOD_STILL),
        (".AG ...", "..G A..", Fault.DIAGONAL),
        ("A.G ...", "..* ...", Fault.JUMP),
        ("G.A ...", "G.. A..", Fault.JUMP),
        (")[G ...", "](G ...", Fault.THROUGH_WALL),
        ("AHG ...", ".hG ...", Fault.INTO_HOLE),
        ("AHG ...", ".AG ...", Fault.INTO_HOLE),
        ("PAT ..T", "P.t ..T", Fault.INTO_OBJECT),
        ("PAT ..T", "C.T ..T", Fault.INTO_OBJECT),
        ("PAT ..T", "..T .CT", Fault.MOVED_WHILE_HANDLING),
        (".CT ..T", "A.D ..T", Fault.MOVED_WHILE_HANDLING),
        ("P.T .AT", "..T .CT", Fault.OUT_OF_REACH),
        ("C.T ..T", "A.D ..T", Fault.OUT_OF_REACH),
        ("A.G ..H", ".AG ...", Fault.SCENE_CHANGED),
        ("A.G ...", ".A. ..G", Fault.SCENE_CHANGED),
        ("PAT ..T", "PCT ..T", Fault.SCENE_CHANGED),
        ("..G ...", "A.G ...", Fault.UNREADABLE),
    ],
)
def test_the_parser_names_each_action_and_fault(before, after, expected):
    assert parse(picture(before), picture(after)) is expected


def test_the_parser_reads_through_noise_but_not_a_smear():
    before, after = picture("A.G ..H"), picture(".AG ..H")
    noise = np.random.default_rng(0).normal(0, 5, after.shape)
    assert parse(before, (after + noise).clip(0, 255).astype(np.uint8)) is Action.RIGHT
    assert parse(before, before // 2 + after // 2) is Fault.UNREADABLE


def test_no_patch_is_within_tolerance_of_two_looks():
    looks = np.unique(np.concatenate(list(LOOKS.values())))
    tiles = draw(looks[:, None, None]).reshape(len(looks), -1).astype(float)
    distances = np.sqrt(((tiles[:, None] - tiles) ** 2).mean(2))
    assert distances[~np.eye(len(looks), dtype=bool)].min() > 2 * TOLERANCE


@pytest.mark.parametrize(
    ("start", "goal", "message"),
    [((0, 0), (0, 1), "taken"), ((0, 1), (0, 1), "taken"), ((-1, 0), (0, 1), "outside")],
)
def test_an_impossible_lake_is_refused(start, goal, message):
    with pytest.raises(InputError, match=message):
        lake(np.eye(3, dtype=bool), start, goal)


def test_propagation_matches_the_plain_recurrence_and_its_gradient():
    torch.manual_seed(0)
    sources = (50 * torch.rand(4, 5, 6, dtype=torch.float64) ** 0.3).requires_grad_()
    costs = (0.1 + torch.rand(4, 4, 5, 6, dtype=torch.float64) ** 3 * 9).requires_grad_()
    plain = sources
    for _ in range(20):
        padded = torch.nn.functional.pad(plain, (0, 0, 1, 1, 1, 1), value=1e6)
        onward = [padded.roll((-row, -column), (0, 1))[1:-1, 1:-1] for row, column in STEPS]
        plain = torch.minimum(sources, (costs + torch.stack(onward)).amin(0))
    values, terms = propagate(sources, costs)
    torch.testing.assert_close(values, plain)
    torch.testing.assert_close(terms.amin(0), plain)
    weights = torch.randn_like(plain)
    ours, theirs = (torch.autograd.grad(v, (sources, costs), weights) for v in (values, plain))
    torch.testing.assert_close(ours, theirs)


@torch.no_grad()
def test_sampling_follows_the_probabilities_that_training_uses():
    torch.manual_seed(0)
    model, frame = FrameModel(torch.randn(2, 16)), torch.tensor([[[0, 1], [1, 0]]])
    model.pairs.zero_()
    model.drawn.weight *= 5  # so that earlier tokens matter
    features = model.read(frame)
    every = torch.cartesian_prod(*[torch.arange(2)] * 4).view(16, 2, 2)
    expected = model.log_probabilities(features, frame.expand(16, 2, 2), every, 1.1).sum(1).exp()
    samples = model.generate(features, frame, torch.rand(1, 40_000, 4), 1.1)[0]
    seen = (samples[:, None] == every).flatten(2).all(2).float().mean(0)
    assert expected.sum() == pytest.approx(1, abs=1e-5)
    torch.testing.assert_close(seen, expected, atol=0.01, rtol=0)


@pytest.mark.parametrize("task", Task)
def test_the_shipped_tokenizers_return_every_look(task):
    tokenizer, grids = (
        VisualPlanner.shipped(task).tokenizer,
        LOOKS[task].reshape(-1, 1, 2).repeat(2, 1),
    )
    assert (read_cells(tokenizer.decode(tokenizer.encode(draw(grids)))) == grids).all()


def test_a_plan_goes_round_a_wall_on_a_lake_larger_than_any_in_training():
    holes = np.zeros((7, 8), bool)
    holes[:6, 4] = True
    plan = VisualPlanner.shipped(Task.FROZENLAKE).plan(draw(lake(holes, (1, 2), (1, 6))))
    assert not plan.problem
    assert len(plan.moves) == 14
    assert (plan.cells[0], plan.cells[7], plan.cells[-1]) == ((1, 2), (6, 4), (1, 6))
    assert [agent_cell(frame) for frame in plan.frames] == plan.cells


def test_a_plan_fetches_the_printer():
    plan = VisualPlanner.shipped(Task.MINIBEHAVIOR).plan(picture("A..P. ..... ..... TTT.. TTT.."))
    assert [move.name for move in plan.moves] == ["RIGHT", "RIGHT", "PICK", "DOWN", "DOWN", "DROP"]


def test_a_lake_with_no_way_through_gives_a_problem():
    assert VisualPlanner.shipped(Task.FROZENLAKE).plan(picture("A.H. ..HG ..H. ..H.")).problem


def test_a_rollout_feeds_on_its_own_frames_and_stops_at_an_invalid_one(monkeypatch):
    planner = VisualPlanner(Task.FROZENLAKE, Tokenizer(6))
    drawn, given = [picture(".AH ..G") + 1, picture("..h ..G")], []

    def imagine(pictures):
        given.append(pictures[0])
        return drawn[len(given) - 1][None]

    monkeypatch.setattr(planner, "imagine", imagine)
    plan = planner.plan(picture("A.H ..G"))
    assert plan.problem == "frame 2 is an invalid move: into hole"
    assert plan.cells == [(0, 0), (0, 1)]
    assert (given[1] == drawn[0]).all()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (picture("A.G ...")[:-1], "not made of 16-pixel cells"),
        (picture("A.G ...") / 255, "8-bit RGB"),
        (picture("A.G ...")[None], "one picture"),
        (np.zeros((17 * CELL, 2 * CELL, 3), np.uint8), "2 to 16 cells"),
        (picture("PAT ..T"), "not a picture of frozenlake"),
        (picture("A.G ..A"), "2 agents"),
    ],
)
def test_a_wrong_picture_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        VisualPlanner.shipped(Task.FROZENLAKE).plan(given)


def test_damaged_weights_are_refused(tmp_path):
    path = tmp_path / "weights.safetensors"
    path.write_bytes(shipped_path(Task.MAZE).read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        VisualPlanner.load(path)
    VisualPlanner(Task.MAZE, Tokenizer(5)).save(path, {})
    with pytest.raises(InputError, match="another network"):
        VisualPlanner.load(path)
