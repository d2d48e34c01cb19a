"""The disassembly library's file and its search."""

import pytest

from leap_core.failures import InputError
from leap_core.primitives import Kind, Primitive
from primitive_assembler.library import load_library, write_library
from primitive_assembler.library_search import LibrarySearch


def test_the_shipped_library_holds_the_training_tasks_alone():
    assert {text: " ".join(p.kind.value for p in plan) for text, plan in load_library()} == {
        "put the sponge on the plate": "grasp move place",
        "put the cup on the cabinet": "grasp lift place",
        "put the cube in the top drawer": "grasp lift place",
        "put the cube in the left compartment of the caddy": "grasp move place",
        "close the top drawer": "push",
        "close the bottom drawer": "push",
    }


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
    search = LibrarySearch(load_library())
    assert [text for text, _ in search.nearest("shut the lower drawer")] == [
        "close the bottom drawer",
        "close the top drawer",
        "put the cube in the top drawer",
    ]
    assert search.nearest("set a mug on a cupboard")[0][0] == "put the cup on the cabinet"
