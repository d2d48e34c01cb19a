"""The disassembly library's file and its search."""

import pytest

from leap_core.failures import InputError
from leap_core.primitives import Kind, Primitive
from leap_core.vlm.lexicon import Act
from primitive_assembler.library import load_library, write_library
from primitive_assembler.library_examples import examples_in
from primitive_assembler.library_search import LibrarySearch


def test_the_shipped_library_shows_every_primitive():
    assert {primitive.kind for _, plan in load_library() for primitive in plan} == set(Kind)


def test_a_library_reads_back_without_its_repeats(tmp_path):
    entries = [*load_library(), ("no: tourne le café", [Primitive(Kind.TWIST, "yes")])]
    write_library(tmp_path / "library.yaml", entries * 2)
    assert load_library(tmp_path / "library.yaml") == entries


def test_a_bad_entry_is_not_written(tmp_path):
    with pytest.raises(InputError, match=r"entries\.0\.primitives"):
        write_library(tmp_path / "library.yaml", [("do nothing", [])])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{version: 2, entries: []}", "version"),
        ("{version: 1, entries: [{instruction: a, primitives: [{kind: hop, object: b}]}]}", "kind"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, complaint):
    (tmp_path / "library.yaml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        load_library(tmp_path / "library.yaml")


def test_search_goes_by_meaning():
    shut, put = LibrarySearch(load_library()).ranked(
        ["shut the lower drawer", "set a mug on a cupboard"]
    )
    assert shut[0].text == "close the bottom drawer"
    assert put[0].text == "put the cup on the cabinet"


def test_an_entry_of_several_steps_gives_an_example_of_each():
    put = [Primitive(kind, "pen", "drawer") for kind in (Kind.GRASP, Kind.LIFT, Kind.PLACE)]
    plan = [Primitive(Kind.PULL, "drawer"), *put, Primitive(Kind.PUSH, "drawer")]
    examples = examples_in(("Put the pen in the drawer and shut it.", plan))
    assert [(example.acts, len(example.primitives)) for example in examples] == [
        (Act.OPEN, 1),
        (Act.PUT, 3),
        (Act.CLOSE, 1),
    ]
