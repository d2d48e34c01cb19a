import json
from pathlib import Path

import numpy as np
import pytest
from faulty_servers import FAULTS, completion, faulty_server
from hypothesis import given, settings
from hypothesis import strategies as st
from json_server import json_server
from tiny_qwen import save_tiny_qwen

from leap_core.failures import FailureCode, TaskError
from leap_core.files import read_yaml
from leap_core.vlm.backend import open_backend
from leap_core.vlm.chat_backend import read_answer
from leap_planner.blueprint_language import blueprint_question
from leap_planner.chat_blueprint import AnyBlueprintSettings, in_our_words, open_blueprint_planner
from leap_planner.step_lists import blueprint_prompt, read_steps, write_steps
from primitive_assembler.planner import PlannerSettings, PrimitivePlanner

PICTURE = np.zeros((32, 32, 3), np.uint8)
TASK = "put the pen on the tray, then close the door"
STEPS = ["put the pen on the tray", "close the door"]
QUICK = settings(derandomize=True, max_examples=60, deadline=None)


@pytest.fixture
def server():
    with json_server("/v1/chat/completions") as server:
        yield server


def on(url, **changes):
    return AnyBlueprintSettings(backend="chat", model="qwen", url=url, **changes)


def plan(server, reply, task=TASK, **changes):
    server.reply = completion(reply)
    return open_blueprint_planner(on(f"{server.url}/v1", **changes)).plan(task, PICTURE)


@pytest.mark.parametrize(
    "reply",
    [
        "1) Pick up the pen. 2) Place the pen on the tray. 3) Close the door.",
        "1) put the pen on the tray 2) close the door",
        "Steps: 1. Grab the pen. 2. Place it on the tray. 3. Close the door.",
        "Plan:\r\n**Step 1:** Put the pen on the tray\r\n\r\n**Step 2:** Close the door\r\n\r\nBye",
        "<think>1) wave</think>```\n* put the pen on the tray\n* close the door\n```",
        """1) Grasp the pen on the table with the left arm.
        2) Place the pen held in the left arm on the tray.
        3) Close the door with the right hand.""",
    ],
    ids=range(6),
)
def test_free_text_becomes_our_steps(reply):
    assert in_our_words(read_steps(reply)) == STEPS


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I would put the pen on the tray.",
        "1) open the door\n3) close the door",
        "1) open the door\nand then wave\n2) close the door",
        "1) open the door\nbut only if it is safe",
        "First wave.\n1) open the door",
        "1) open the door\n\nOr else:\n1) close the door",
        "1) open the door\n2)",
        "1) open the door\n" * 5000,
    ],
    ids=range(9),
)
def test_what_could_hide_a_step_is_no_list(reply):
    assert read_steps(reply) == []


@QUICK
@given(
    st.lists(st.sampled_from([*STEPS, "pour 1.5 cups", "press key 2", "öffne"]), min_size=1),
    st.sampled_from(["{}) ", "{}. ", "Step {}: ", "({}) ", "**{}.** "]),
    st.sampled_from(["\n", ".\r\n", ". ", ";\n\n"]),
)
def test_any_style_of_list_reads_back(steps, marker, gap):
    assert read_steps(write_steps(steps)) == steps
    assert read_steps(gap.join(marker.format(n) + s for n, s in enumerate(steps, 1))) == steps


PIECES = ["1) ", "2) ", "2. ", "- ", "\n", ". ", "; ", "```", '{"answer": "', '"}', "no: chat"]
PIECES += [*STEPS, "pick up the pen", "place it on the tray", "open the door", "</think>"]


@QUICK
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join))
def test_no_reply_gets_another_plan_past_the_vetting(reply):
    question = blueprint_question(TASK)
    for answer in (
        "; ".join(in_our_words(read_steps(reply))),
        read_answer(reply, question.pattern),
    ):
        if answer and question.is_sound(answer):
            assert answer == "; ".join(STEPS) or answer.endswith("no: chat")


def test_the_planner_asks_as_training_does(server):
    reply = "1) Pick up the pen. 2) Place the pen on the tray. 3) Close the door."
    assert plan(server, reply, read_picture=False) == STEPS
    picture, text = server.request["messages"][0]["content"]
    assert (picture["type"], text["text"]) == ("image_url", blueprint_prompt(TASK))


def test_a_reply_that_is_no_list_gets_a_second_try_under_the_grammar(server):
    assert plan(server, json.dumps({"answer": "; ".join(STEPS)}), read_picture=False) == STEPS
    assert "pattern" in json.dumps(server.request["response_format"])


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("Lovely weather! " * 5000, "gave no plan, but 'Lovely"),
        (None, "gave no plan"),
        ("1) put the pen on the tray", "gave no plan"),
        ("put the tray on the pen; close the door", "does not match"),
        ("no: impossible", "more than the planner offers"),
    ],
    ids=range(5),
)
def test_nonsense_and_other_plans_move_nothing(server, reply, words):
    with pytest.raises(TaskError, match=words) as raised:
        plan(server, reply)
    assert len(raised.value.text) < 400


def test_free_steps_serve_a_goal_but_must_be_the_arms(server):
    assert plan(server, write_steps(STEPS), "Tidy the desk", free_steps=True) == STEPS
    for task, steps, words in [
        ("tidy the desk", ["wipe the desk"], "'wipe the desk' cannot be carried out"),
        ("tidy the desk", ["pick up the pen", "close the door"], "would still hold"),
        ("tidy the desk", STEPS * 4, "8 steps"),
        ("don't tidy the desk", STEPS, "what not to do"),
        ("is the desk tidy?", STEPS, "question"),
    ]:
        with pytest.raises(TaskError, match=words):
            plan(server, write_steps(steps), task, free_steps=True)


def test_the_primitive_planner_takes_only_what_it_offered(server):
    planner = PrimitivePlanner(PlannerSettings(backend="chat", url=f"{server.url}/v1", examples=8))
    for carry in ("move", "lift"):
        server.reply = completion(json.dumps({"answer": f"grasp {carry} place: pen, tray"}))
        assert str(planner.plan(STEPS[:1], PICTURE)[1]) == f"{carry}(pen, tray)"
    server.reply = completion("grasp move place: knife, tray")
    with pytest.raises(TaskError, match="gave no plan"):
        planner.plan(STEPS[:1], PICTURE)


def test_counts_are_read_or_refused(server):
    backend = open_backend(on(f"{server.url}/v1"))
    server.reply = completion('```json\n{"count": 2}\n```')
    assert backend.count("cup", PICTURE) == 2
    server.reply = completion('{"count": -1}')
    with pytest.raises(TaskError, match="gave no count"):
        backend.count("cup", PICTURE)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_server_fails_the_plan_with_its_fault(fault):
    _, is_slow, words = FAULTS[fault]
    with faulty_server(fault) as url, pytest.raises(TaskError, match=f"{url}.*{words}") as raised:
        open_blueprint_planner(on(url, timeout=0.15 if is_slow else 30)).plan(TASK, PICTURE)
    assert raised.value.code is FailureCode.PLANNING_FAILED


def test_the_gpu_settings_run_the_real_class_within_the_grammar(tmp_path):
    nodes = read_yaml(Path(__file__).parents[2] / "config/gpu.yaml", dict)
    parameters = nodes["/**/blueprint_planner"]["ros__parameters"]
    tiny = AnyBlueprintSettings(**parameters | {"model": save_tiny_qwen(tmp_path), "timeout": 300})
    backend, question = open_backend(tiny), blueprint_question("close the door")
    (answer,) = backend.answer([question], PICTURE)
    assert read_answer(answer, question.pattern) == answer
    assert backend.count("cup", PICTURE) in range(100)
