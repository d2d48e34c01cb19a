import json
import os
from pathlib import Path

import numpy as np
import pytest
from faulty_servers import completion
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from json_server import json_server
from tiny_qwen import save_tiny_qwen
from typer.testing import CliRunner

from leap_core.failures import InputError, TaskError
from leap_core.pictures import write_picture
from leap_training.commands.vlabench import app
from leap_training.vlabench.scores import Scores, score, score_reply

DIMENSIONS = ["M&T", "Semantic", "Spatial", "PhysicalLaw", "Complex", "CommonSense"]


def put(thing, place):
    return [
        {"name": "pick", "params": {"target_entity_name": thing}},
        {"name": "place", "params": {"target_container_name": place}},
    ]


def fenced(plan):
    return f"Here it is.\n```json\n{json.dumps(plan)}\n```"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_every_recorded_official_score_is_matched():
    if "LEAP_TEST_DATA" not in os.environ:
        pytest.skip("LEAP_TEST_DATA is not set")
    path = Path(os.environ["LEAP_TEST_DATA"], "vlabench_scores.json")
    ours = json.loads(run("vlabench-score", path, "--json"))
    for case, scores in zip(json.loads(path.read_text()), ours, strict=True):
        assert bool(scores.pop("error", None)) == bool(case["error"]), case["id"]
        del scores["paper_total_score"]
        assert scores == pytest.approx(case["official"] or dict.fromkeys(scores, 0)), case["id"]


def test_a_wrong_subtask_costs_its_successor_only_in_a_chain():
    wanted, given = put(1, 0) + put(2, 0) + put(3, 0), put(9, 0) + put(2, 0) + put(3, 0)
    chain = score(wanted, given, "Sequential")
    assert chain.exact_match_score == pytest.approx(100 / 3)
    assert chain.total_score == pytest.approx(0.4 * 100 + 0.4 * 500 / 6)
    assert chain.paper_total_score == pytest.approx(chain.total_score + 50 / 6 + 10 / 3)
    assert score(wanted, given, "Seq-independent").exact_match_score == pytest.approx(200 / 3)
    assert score(wanted, given, {"2": [3]}).exact_match_score == pytest.approx(200 / 3)
    assert score(wanted, given, {"1": [2, 3]}).exact_match_score == 0


KEYS = st.sampled_from(["name", "params", "target_entity_name", "1", "2"])
ANYTHING = st.recursive(
    st.none() | st.integers(0, 3) | st.sampled_from(["pick", "place", "press", "Sequential"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
PLANS = st.lists(st.sampled_from(put(1, 0) + put(2, 3)) | ANYTHING, max_size=4)


@settings(
    derandomize=True, max_examples=40, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
@given(PLANS, st.just("Sequential") | ANYTHING, st.integers(0, 200), st.text(max_size=5))
def test_any_reply_gets_scores_in_range(plan, dependency, cut, noise):
    reply = fenced(plan)
    for text in (reply, reply[:cut] + noise, reply[:cut] + noise + reply[cut:]):
        scores = score_reply(put(1, 0) + put(2, 3), text, dependency)
        assert 0 <= scores.total_score <= min(80, scores.paper_total_score)
        assert scores.paper_total_score <= 100
        assert not scores.error or scores == Scores(error=scores.error)


@pytest.mark.parametrize(
    ("reply", "total"),
    [
        (fenced(put(1, 0)) + fenced([]), 80),
        (fenced(put(1, 0)).removesuffix("```"), 80),
        (fenced(put("1", "0")), 40),
        (json.dumps(put(1, 0)), 0),
        ("```json" + "[" * 100_000, 0),
    ],
    ids=range(5),
)
def test_replies_are_read_as_officially(reply, total):
    assert score_reply(put(1, 0), reply, "Sequential").total_score == total


@pytest.fixture
def data(tmp_path):
    """Complex has three examples, of which two may be done in any order."""
    plans = {f"{name}/task/example0": put(1, 0) + put(2, 0) for name in DIMENSIONS}
    plans |= {f"Complex/cook_dishes/example{n}": put(2, 0) + put(1, 0) for n in (0, 1)}
    plans["Spatial/task/example0"] = put(7, 8) + put(9, 8)
    for name, plan in plans.items():
        folder = tmp_path / "data" / name
        for picture in ("input", "input_mask"):
            write_picture(folder / f"input/{picture}.png", np.zeros((32, 32, 3), np.uint8))
        (folder / "input/instruction.txt").write_text(f"Do {name}\r\n", "utf-8-sig")
        (folder / "output").mkdir()
        (folder / "output/operation_sequence.json").write_text(json.dumps({"skill_sequence": plan}))
    return tmp_path / "data"


@pytest.fixture
def server():
    with json_server("/v1/chat/completions") as server:
        server.reply = completion(fenced(put(1, 0) + put(2, 0)))
        yield server


def evaluate(data, server, *options):
    return run(
        "vlabench", data, "--out", data.parent / "out", "--url", f"{server.url}/v1", *options
    )


def test_table_1_averages_the_dimensions_and_names_both_totals(data, server):
    rows = [line.split() for line in evaluate(data, server).splitlines()]
    assert rows[0] == ["Total", "Average", "M&T", "Sem", "Spa", "Phy", "Cpx", "CS"]
    assert " ".join(rows[1]) == "official (of 80) 73.33 80.00 80.00 40.00 80.00 80.00 80.00"
    assert " ".join(rows[2][4:]) == "90.00 100.00 100.00 40.00 100.00 100.00 100.00"
    assert server.request["max_tokens"] == 512
    assert "response_format" not in server.request


def test_a_run_resumes_and_a_failing_server_scores_nothing(data, server):
    evaluate(data, server, "--only", "Complex")
    server.status = 500
    part = json.loads(evaluate(data, server, "--only", "cook_dishes", "--limit", 1, "--json"))
    assert part["scores"]["average"] is None
    assert part["scores"]["Cpx"]["examples"] == 1
    for changed in ([], ["--only", "Complex", "--model", "another"]):
        with pytest.raises(TaskError, match="answered 500"):
            evaluate(data, server, *changed)
    server.status, server.reply = 200, completion("I would rather not", "length")
    scores = json.loads(evaluate(data, server, "--json"))["scores"]
    assert (scores["Cpx"]["total_score"], scores["Sem"]["total_score"]) == (80, 0)
    assert scores["Sem"]["unscored"] == 1


def test_the_users_preamble_and_other_examples_lead_the_prompt(data, server):
    (prompt := data / "prompt.txt").write_text("Their words")
    evaluate(data, server, "--prompt", prompt, "--shots", 2, "--only", "cook_dishes", "--limit", 1)
    parts = server.request["messages"][0]["content"]
    texts = [part.get("text", "") for part in parts]
    assert texts[0] == "Their words"
    assert texts.count("") == 6
    assert texts[-2] == "\nInstruction: Do Complex/cook_dishes/example0"
    assert texts.count(texts[-2]) == 1


def test_a_checkpoint_runs_in_process(data, tmp_path):
    model = save_tiny_qwen(tmp_path / "qwen")
    options = ["--model", model, "--only", "Sem", "--max-tokens", 3, "--json"]
    scores = json.loads(run("vlabench", data, "--out", tmp_path / "out", *options))["scores"]
    assert (scores["Sem"]["examples"], scores["Sem"]["unscored"]) == (1, 1)


def test_a_wrong_or_damaged_folder_is_named(data, server):
    (data / "Complex/Spatial/task/examples").mkdir(parents=True)
    with pytest.raises(InputError, match="vlm_evaluation_v1"):
        evaluate(data / "Complex", server)
    with pytest.raises(InputError, match="has no Physics;"):
        evaluate(data, server, "--only", "Physics")
    (data / "Spatial/task/example0/input/input_mask.png").unlink()
    with pytest.raises(InputError, match=r"input_mask\.png is missing"):
        evaluate(data, server)
