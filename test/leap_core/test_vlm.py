"""The text rules and the faithfulness check, which need no model."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leap_core.failures import FailureCode, TaskError
from leap_core.vlm.faithfulness import check_faithful, check_gripper
from leap_core.vlm.idioms import plain_request
from leap_core.vlm.lexicon import Act
from leap_core.vlm.names import candidate_names
from leap_core.vlm.steps import Step
from leap_core.vlm.text import MAX_CHARACTERS, normalise


def take(thing):
    return Step(Act.TAKE, thing)


def put(thing, place):
    return Step(Act.PUT, thing, place)


def close(thing):
    return Step(Act.CLOSE, thing)


def test_normalise_keeps_words_and_clause_marks():
    assert normalise("  Put the CUP on the “plate”!! ") == "put the cup on the plate"
    assert normalise("Close it;then stop\nDon’t go ?!") == "close it, then stop, don't go?"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        (" ?. ", "empty"),
        ("x" * (MAX_CHARACTERS + 1), "limit"),
        ("close it<end_of_utterance>", "'<'"),
        ("close it ＜image＞", "'<'"),
        ("🚫 close the drawer", "🚫"),
    ],
)
def test_normalise_refuses(text, reason):
    with pytest.raises(TaskError, match=reason) as caught:
        normalise(text)
    assert caught.value.code is FailureCode.BAD_INSTRUCTION


def test_the_limit_is_on_the_text_as_it_was_typed():
    text = "open the drawer, then shut the ".ljust(MAX_CHARACTERS, "x")
    assert plain_request(text) == text


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text(st.sampled_from("ab é1'-,.?;\n_") | st.characters(), max_size=30))
def test_any_text_is_refused_or_gives_plain_names(text):
    try:
        request = plain_request(text)
    except TaskError:
        return
    assert normalise(request) == request
    for name in candidate_names(request):
        assert name in request
        assert re.fullmatch(r"[\w' -]+", name)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Could you gently shut the drawer, please?", "shut the drawer"),
        ("The cup should go on the plate so it stays dry", "the cup should go on the plate"),
        ("Slide the drawer so that it's shut", "slide the drawer shut"),
        ("Give the knob a twist", "twist the knob"),
        ("Pick up both cups and put them on the tray", "put the two cups on the tray"),
        ("Shut the top drawer and the bottom one", "shut the top drawer and the bottom drawer"),
        ("Stow both tea pots", "stow the two tea pots"),
        ("Please don't open it", "don't open it"),
        ("Did you open it?", "did you open it?"),
        ("Thanks!", "thanks"),
    ],
)
def test_a_plain_request_asks_for_the_same(text, plain):
    assert plain_request(text) == plain


def test_names_keep_their_qualifiers_and_stay_in_their_clause():
    names = candidate_names(
        "put the blue cup in the left side of the caddy and close the first drawer"
    )
    assert {"blue cup", "left side of the caddy", "first drawer"} <= set(names)
    assert not {"cup", "blue", "left side", "drawer"} & set(names)
    assert "left on the plate" not in candidate_names("put the cup on the left on the plate")
    assert candidate_names("take the sponge off the table") == ["sponge", "table"]
    assert not [name for name in names if " and " in name or name.startswith("the ")]


@pytest.mark.parametrize(
    ("request_", "steps"),
    [
        ("pick cup and place on the plate", [put("cup", "plate")]),
        ("pick up the cup on the plate", [take("cup on the plate")]),
        ("slot the coin into the slot", [Step(Act.INSERT, "coin", "slot")]),
        ("grab the jug and empty it into the bowl", [Step(Act.POUR, "jug", "bowl")]),
        ("put the cup and the cube on the plate", [put("cup", "plate"), put("cube", "plate")]),
        (
            "put the cube in the top drawer and shut it",
            [put("cube", "top drawer"), close("top drawer")],
        ),
        (
            "before you close the drawer, put the cube in it",
            [put("cube", "drawer"), close("drawer")],
        ),
    ],
)
def test_a_faithful_plan_passes(request_, steps):
    check_faithful(request_, steps)


@pytest.mark.parametrize(
    ("request_", "steps"),
    [
        ("don't pick up the cup", [take("cup")]),
        ("wash the cup", [take("cup")]),
        ("the cup", [take("cup")]),
        ("the cup is on the plate", [put("cup", "plate")]),
        ("leave the cup on the plate", [put("cup", "plate")]),
        ("put the cup on the plate?", [put("cup", "plate")]),
        ("put the cup on the plate", [put("plate", "cup")]),
        ("put the cup on the plate", [take("cup on the plate")]),
        ("pick up the cup on the plate", [put("cup", "plate")]),
        ("put the blue cup on the plate", [put("cup", "plate")]),
        ("put the cup behind the plate", [put("cup", "plate")]),
        ("put the cup on the plate, then pick it up", [put("cup", "plate")]),
        (
            "put the cup down and put the cube on the plate",
            [put("cup", "plate"), put("cube", "plate")],
        ),
        ("put the cube in the drawer", [put("cube", "drawer"), close("drawer")]),
        ("open the top drawer", [close("top drawer")]),
        ("push the drawer open", [close("drawer")]),
        ("put the cup on the cup", [put("cup", "cup")]),
        ("smash the cup on the plate", [put("cup", "plate")]),
        ("pour the jug into the bowl", [put("jug", "bowl")]),
        ("turn the knob twice", [Step(Act.TURN, "knob")]),
        ("close the drawer after you put the cube in it", [close("drawer"), put("cube", "drawer")]),
    ],
)
def test_an_unfaithful_plan_is_refused(request_, steps):
    with pytest.raises(TaskError):
        check_faithful(request_, steps)


def test_a_full_gripper_can_only_put_down_what_it_holds():
    check_gripper([take("cup"), put("cup", "plate"), close("drawer"), take("cube")])
    for following in (take("cube"), put("cube", "plate"), close("drawer")):
        with pytest.raises(TaskError, match="still hold the cup"):
            check_gripper([take("cup"), following])
