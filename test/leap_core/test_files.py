"""YAML, JSON and weights, as people save them and as accidents leave them."""

import json
import os
import random
from contextlib import suppress

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from leap_core.calibration import load_calibration
from leap_core.dataset import episode_indices
from leap_core.documents import MOST_BYTES, read_document
from leap_core.failures import InputError
from leap_core.files import write_text
from leap_core.pictures import read_picture, write_picture
from leap_core.vlm.counter import COUNTER_FILE, Counter, CounterHeader
from leap_core.vlm.model import SHIPPED_ADAPTER
from leap_core.weights import load_weights, save_weights
from mask_tracker.gallery import SHIPPED_GALLERY, Gallery, GalleryHeader
from vla_executor.point_policy import SHIPPED_POLICY, PolicyHeader
from vla_executor.policy import load_model

CALIBRATION = """\
version: 1
cell_id: 2025-01-31  # ±1°
scene_in_base:
  position: [1.0, 0.001, 0.5]
  rotation_vector: &level [0, 0, 0]
wrist_in_tool:
  position: [0, 0, 0.1]
  rotation_vector: *level
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def saved(folder, text, encoding="utf-8", name="file.yaml"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CALIBRATION.replace("\n", "\r\n"), "utf-8-sig"),
        (CALIBRATION, "utf-16"),
        (CALIBRATION.replace(": ", ":\t").replace("]\n", "]\t\n"), "utf-8"),
        ("---\n" + CALIBRATION.replace("0.001", "1e-3").replace("0.5", "+.5"), "utf-8"),
        (CALIBRATION.replace(" ", "\N{NO-BREAK SPACE}"), "utf-8"),
    ],
    ids=["notepad", "powershell", "tabs", "numbers", "pasted"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    calibration = load_calibration(saved(tmp_path, text, encoding))
    assert calibration.cell_id == "2025-01-31"
    assert calibration.scene_in_base.position == (1.0, 0.001, 0.5)


def test_what_only_looks_like_a_number_stays_text(tmp_path):
    text = "{serial: 010, time: 1:30, off: off, base: &b {<<: {x: 1}, x: 2}, more: {<<: *b}}"
    wanted = {"serial": "010", "time": "1:30", "off": False, "base": {"x": 2}, "more": {"x": 2}}
    assert read_document(saved(tmp_path, text)) == wanted
    text = json.dumps({"cup": "🍵"}, indent="\t")
    assert read_document(saved(tmp_path, text, "utf-16", "file.json")) == {"cup": "🍵"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CALIBRATION + "version: 1", "line 9: version is there twice"),
        (CALIBRATION.replace("  position: [1", "\tposition: [1"), "line 4: indent with spaces"),
        (CALIBRATION.replace("cell_id", "cellid"), "no key cellid; the nearest is cell_id"),
        (CALIBRATION.replace("position: [0", "positon: [0"), "wrist_in_tool: .* is position"),
        (CALIBRATION + "---\n" + CALIBRATION, "another document"),
        ("!!python/object/apply:os.getpid []", "constructor"),
        (BOMB, "over 1,000,000 values"),
        ("&all [*all]", "over 1,000,000 values"),
        ("[" * 500, "nested over 32"),
        ("#" * (MOST_BYTES + 1), "over 16 MB"),
    ],
    ids=range(10),
)
def test_a_doubtful_file_is_refused_with_the_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        load_calibration(saved(tmp_path, text))


def test_another_encoding_and_a_repeated_json_key_are_refused(tmp_path):
    with pytest.raises(InputError, match="not UTF-8"):
        read_document(saved(tmp_path, CALIBRATION, "cp1252"))
    with pytest.raises(InputError, match="a is there twice"):
        read_document(saved(tmp_path, '{"a": 1, "a": 2}', name="file.json"))


def test_a_garbled_file_is_read_or_refused_and_never_raises_anything_else(tmp_path):
    chance, read = random.Random(0), 0
    tags = [f"!!{tag} " for tag in ("int", "float", "bool", "timestamp", "set", "map", "binary")]
    pieces = [*"[]{}:,-?&*!|>'\"#%\t\n \0", "<<: ", "*level", "1_", "9" * 5000, *tags]
    for _ in range(600):
        start = chance.randrange(len(CALIBRATION))
        middle = "".join(chance.choices(pieces, k=chance.randint(0, 2)))
        text = CALIBRATION[:start] + middle + CALIBRATION[start + chance.randrange(4) :]
        with suppress(InputError):
            read += load_calibration(saved(tmp_path, text)).version
    assert 0 < read < 300


@pytest.mark.parametrize("kept", [0, 0.0001, 0.5, 0.9999])
def test_weights_that_are_cut_short_are_refused(tmp_path, kept):
    whole = SHIPPED_GALLERY.read_bytes()
    (tmp_path / "cut").write_bytes(whole[: int(kept * len(whole))])
    for load in (Gallery.load, load_model):
        with pytest.raises(InputError, match="cut short"):
            load(tmp_path / "cut")


def test_foreign_and_spoilt_weights_are_refused(tmp_path):
    header = load_weights(SHIPPED_POLICY, PolicyHeader)[1]
    torch.save({"weight": torch.ones(1)}, tmp_path / "pickle")
    save_file({"weight": torch.ones(1)}, tmp_path / "bare")
    save_weights(tmp_path / "other", {"weight": torch.ones(1)}, header)
    save_weights(tmp_path / "newer", {}, header.model_copy(update={"version": 2}))
    save_weights(tmp_path / "nan", {"background": torch.full([1, 4], torch.nan)}, GalleryHeader())
    save_weights(tmp_path / "empty", {}, GalleryHeader())
    for load, path, words in (
        (load_model, tmp_path / "pickle", "not safetensors"),
        (load_model, tmp_path / "bare", "not a leap_ros policy"),
        (load_model, tmp_path / "other", "another network"),
        (load_model, tmp_path / "newer", "version"),
        (Gallery.load, tmp_path / "nan", "a gallery's features"),
        (load_model, SHIPPED_GALLERY, "but a leap_ros gallery"),
        (Gallery.load, SHIPPED_POLICY, "but a leap_ros policy"),
        (Gallery.load, tmp_path / "empty", "a gallery's features"),
    ):
        with pytest.raises(InputError, match=words):
            load(path)


def test_a_counter_that_would_see_nothing_is_refused(tmp_path):
    tensors, header = load_weights(SHIPPED_ADAPTER / COUNTER_FILE, CounterHeader)
    width = len(tensors["usual"])
    Counter.load(SHIPPED_ADAPTER / COUNTER_FILE, width)
    save_weights(tmp_path / "nan", tensors | {"usual": torch.full([width], torch.nan)}, header)
    with pytest.raises(InputError, match="not finite"):
        Counter.load(tmp_path / "nan", width)


def test_a_picture_that_is_cut_short_is_named(tmp_path):
    path = tmp_path / "cup.png"
    write_picture(path, np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8))
    path.write_bytes(path.read_bytes()[:1000])
    with pytest.raises(InputError, match=r"cup\.png is no picture"):
        read_picture(path)


def test_an_output_replaces_nothing_but_a_plain_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "pipe", tmp_path):
        with pytest.raises(OSError, match="not a plain file"):
            write_text(path, "")
    assert (tmp_path / "pipe").is_fifo()


def test_a_stray_copy_is_no_episode(tmp_path):
    for name in ("episode_000003", "episode_000003 (copy)"):
        write_text(tmp_path / f"meta/leap/{name}.json", "{}")
    assert episode_indices(tmp_path) == [3]
