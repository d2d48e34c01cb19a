import numpy as np
import pytest

from leap_core.failures import TaskError
from mask_tracker.names import Name, read_name

KNOWN = ["cup", "cube", "plate", "caddy", "cabinet", "top drawer", "bottom drawer", "bottle"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The Blue Mug", Name(("cup",), colour="blue")),
        ("cup on the left", Name(("cup",), which="left")),
        ("top of the cabinet", Name(("cabinet",))),
        ("Top of the cube", Name(("cube",))),
        ("cabinet top", Name(("cabinet",))),
        ("upper drawer of the wooden cabinet", Name(("top drawer",))),
        ("drawer", Name(("top drawer", "bottom drawer"))),
        ("cabinet drawer", Name(("top drawer", "bottom drawer"))),
        ("left caddy", Name(("caddy",), half="left")),
        ("right compartment", Name(("caddy",), half="right")),
        ("left compartment of the caddy", Name(("caddy",), half="left")),
        ("caddy's left compartment", Name(("caddy",), half="left")),
        ("right of the plate", Name(("plate",), beside="right")),
        ("next to the plate", Name(("plate",), beside="near")),
        ("thing on the left plate", Name(("plate",), which="left", beside="upon")),
        ("behind the red cube", Name(("cube",), colour="red", beside="back")),
    ],
)
def test_names_are_read(text, expected):
    assert read_name(text, KNOWN) == expected


@pytest.mark.parametrize(
    "label",
    [
        "roll of tape",
        "cup of tea",
        "box lid",
        "box a",
        "kid s toy",
        "paper cup",
        "battery compartment",
    ],
)
def test_a_taught_name_is_found_and_spoils_no_other(label):
    known = [*KNOWN, "box", "lid", label]
    assert read_name(label, known) == Name((label,))
    assert read_name(f"left of the {label}", known) == Name((label,), beside="left")
    for text in ("a cup on the left", "caddy's left compartment", "the box"):
        assert read_name(text, known) == read_name(text, known[:-1])


@pytest.mark.parametrize(
    "text",
    ["banana", "", "bottle cap", "middle drawer", "big cup", "cup on the plate", "red blue cup"],
)
def test_no_word_that_matters_is_ignored(text):
    with pytest.raises(TaskError, match="I cannot find"):
        read_name(text, KNOWN)


def test_any_jumble_of_words_names_only_what_it_mentions_or_is_refused():
    rng = np.random.default_rng(0)
    words = [*" ".join(KNOWN).split(), "of", "left", "side", "behind", "red", "the", "é", "'s"]
    for _ in range(3000):
        text = " ".join(rng.choice(words, rng.integers(6)))
        try:
            name = read_name(text, KNOWN)
        except TaskError:
            continue
        assert name.labels
        assert all(label.split()[-1] in text for label in name.labels), text
