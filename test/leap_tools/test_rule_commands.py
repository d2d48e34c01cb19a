"""`leap rules` and `leap bench rules`."""

import json
import sys
from types import SimpleNamespace

import pytest
from json_server import json_server
from sketches import SKETCHES, sketch

from leap_core.commands import run_app
from leap_core.primitives import Kind
from leap_tools.benchmarks.rules import accuracy, speed
from leap_tools.cli import app
from leap_tools.rules import examples
from leap_tools.rules.fitting import thresholds
from leap_tools.rules.writing import Writer
from leap_training import segments
from leap_training.human_episodes import human_episode
from primitive_assembler.rules import Rules, rules_path

SHIPPED = rules_path("").read_text()
SKETCHED = [e for name in SKETCHES for e in examples.examples_of(name, *sketch(name, 10))]
PRESS = """FIRM = 6.0
def press(w):
    return ever(w.force.z > FIRM) and norm(w.position - at(w.force.z > FIRM, w.position)) > 0.07"""


@pytest.fixture
def leap(monkeypatch, capsys, tmp_path):
    """The command in this process, with sketches for its built-in demonstrations."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(examples, "_simulated", lambda seed: SKETCHED)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["leap", "rules", *arguments])
        with pytest.raises(SystemExit) as caught:
            run_app(app)
        printed = capsys.readouterr().out
        return caught.value.code, json.loads(printed) if "--json" in arguments else printed

    return run


def completion(text, finish="stop"):
    return json.dumps({"choices": [{"message": {"content": text}, "finish_reason": finish}]})


def test_what_show_prints_passes_check(leap, tmp_path):
    assert leap("show") == (0, SHIPPED)
    (tmp_path / "rules.py").write_text(SHIPPED)
    status, result = leap("check", "rules.py", "--json")
    assert (status, result["sha256"]) == (0, leap("show", "--json")[1]["sha256"])
    assert all(row["right"] == row["examples"] > 0 for row in result["primitives"].values())


def test_show_follows_a_parameter_file(leap, tmp_path):
    (tmp_path / "mine.py").write_text(PRESS + "\n")
    (tmp_path / "p.yaml").write_text(
        "/**/switch_monitor:\n  ros__parameters:\n    rules: mine.py\n"
    )
    assert leap("show", "--params", "p.yaml") == (0, PRESS + "\n")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import os\nos.mkdir('made')\n" + SHIPPED, "line 1: an import"),
        ("def grasp(w):\n    return True", "ends at 0.20 s, and should at 3.25 s"),
        ("def grasp(w):\n    return w.time < 0", "`w.time < 0` (line 2 of the rules) never holds"),
        ("def grasp(w):\n    return 1 / w.time > 9", "divide by zero"),
        (PRESS, "No rule says when a grasp"),
        (
            SHIPPED.replace("and taken", "and taken and at_next(False, w.time) > w.time"),
            "never live",
        ),
    ],
    ids=["unsafe", "early", "never", "failing", "incomplete", "offline only"],
)
def test_check_fails_with_the_cause(leap, tmp_path, code, words):
    (tmp_path / "rules.py").write_text(code)
    status, result = leap("check", "rules.py", "--json")
    assert (status, result["success"]) == (1, False)
    assert words in result["problems"][0]
    assert not (tmp_path / "made").exists()


def test_a_missing_file_or_folder_is_bad_input(leap):
    assert leap("check", "nothing.py")[0] == 2
    assert leap("fit", "nowhere", "--out", "fitted.py")[0] == 2
    assert leap("generate", "--model", "any", "--out", "new.py")[0] == 2


def test_fit_finds_the_threshold_behind_the_corrections(leap, monkeypatch, tmp_path):
    def recordings(_):
        for episode, rate in enumerate((10, 20, 50)):
            recording, plan, (end,) = sketch("press", rate)
            sooner = (round((end - 0.3) * rate),)  # 4 cm of withdrawal
            fields = {"episode": episode, "primitives": plan, "ends": sooner, "corrected": True}
            yield segments.Outcome(**fields), recording

    monkeypatch.setattr(segments, "recordings", recordings)
    code = "CLEAR = 0.07  # m, ≈ a finger\nOTHER = 2\n" + PRESS.replace("0.07", "CLEAR")
    (tmp_path / "mine.py").write_text(code, encoding="utf-8")
    check = ("--episodes", "folder", "--json")
    status, result = leap("fit", "folder", "--rules", "mine.py", "--out", "fitted.py", "--json")
    assert (status, list(result["changed"])) == (0, ["CLEAR"])
    assert result["error_after"] < 0.05 < 0.25 < result["error_before"]
    fitted = (tmp_path / "fitted.py").read_text(encoding="utf-8")
    assert thresholds(fitted)["CLEAR"] == pytest.approx(0.04, abs=0.005)
    assert "# m, ≈ a finger" in fitted
    assert (leap("check", "mine.py", *check)[0], leap("check", "fitted.py", *check)[0]) == (1, 0)


def test_failures_go_back_to_the_model_until_its_rule_passes():
    replies = iter(
        ["import os", "def press(w):\n    return w.force.z > 6", f"So:\n```py\n{PRESS}\n```"]
    )
    asked = []
    chat = SimpleNamespace(ask=lambda parts, *_: asked.append(parts[0]) or next(replies))
    writer = Writer(chat, lambda: SKETCHED, "", attempts=3, max_tokens=100)
    assert writer.write(Kind.PRESS)
    assert "an import is not allowed" in asked[1]
    assert "ends at 3.20 s, and should at 4.20 s" in asked[2]
    assert "s | position | closing" in asked[2]
    assert list(Rules(writer.code).terms) == [Kind.PRESS]


def test_an_answer_may_not_break_the_rules_around_it():
    chat = SimpleNamespace(ask=lambda *_: "RAISED = 0.5\nCARRIED = 0.5\n" + PRESS)
    writer = Writer(chat, lambda: SKETCHED, SHIPPED, attempts=1, max_tokens=100)
    assert not writer.write(Kind.PRESS)
    assert writer.code == SHIPPED


def test_generate_writes_only_what_passes(leap, tmp_path):
    out = tmp_path / "new.py"
    out.write_text("old")
    with json_server("/v1/chat/completions") as server:
        options = ("--url", f"{server.url}/v1", "--model", "m", "--out", "new.py", "--json")
        for reply, words in (
            (completion("```python\nimport os\nos.mkdir('made')\n```"), "No rule for grasp passed"),
            (completion("def grasp(w", "length"), "No rule for grasp passed"),
            ("babble", "no chat completion"),
        ):
            server.reply = reply
            status, result = leap("generate", *options, "--attempts", "2")
            assert (status, out.read_text(), list(tmp_path.iterdir())) == (1, "old", [out])
            assert words in result["reason"]
        server.reply = completion(f"```python\n{PRESS}\n```\nIt works by", "length")
        assert leap("generate", *options, "--primitive", "press")[0] == 0
        assert server.request["model"] == "m"
        assert set(Rules(out).terms) == set(Kind)
        assert "FIRM = 6.0" in out.read_text()
        server.reply = completion(f"```python\n{SHIPPED}```")
        status, result = leap("generate", *options)
    assert (status, len(result["passed"]), result["sha256"]) == (0, 11, Rules(out).digest)


def test_the_benchmark_scores_a_simulated_person_and_tells_bad_rules_from_good():
    episodes, rules = [human_episode(0, seed=1)], Rules(SHIPPED)
    assert accuracy(episodes, rules)["within_0.15_s"] > 0.75
    hasty = Rules(SHIPPED.replace("CLEAR = 0.07", "CLEAR = 0.01"))
    assert accuracy(episodes, hasty)["by_primitive"]["place"] == 0
    assert list(speed(episodes, rules, 2)["peak_mb"]) == [2, 20]


@pytest.mark.slow
def test_the_shipped_rules_pass_on_the_simulated_demonstrations():
    from leap_tools.rules.checking import judge

    simulated, rules = examples.load_examples(None), Rules(SHIPPED)
    for kind in Kind:
        verdict = judge(rules, kind, simulated)
        assert verdict.examples
        assert verdict.passed, verdict.misses
