"""The planners' data set, loss and trainer, on the real model."""

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoProcessor

from leap_core.failures import InputError
from leap_core.files import write_text
from leap_core.pretrained import model_folder
from leap_core.vlm.model import DEFAULT_MODEL, SmolVlm
from leap_training.blueprint import TrainingSettings, pack_rows, response_loss, train_adapter
from leap_training.blueprint_data import Row, random_pictures, read_dataset, write_dataset
from leap_training.blueprint_evaluation import Case, Outcome, outline, read_cases, summarise
from leap_training.blueprint_wordings import is_held_out
from primitive_assembler.library import load_library


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "rows.jsonl"
    write_dataset(path, random_pictures(2), rows=200)
    return path


def test_the_data_leave_out_the_evaluation_tasks(dataset):
    assert is_held_out("put the blue cup on the plate")
    assert is_held_out("put the cube on the cabinet")
    assert is_held_out("put the cup on the cabinet, then close the top drawer")
    assert is_held_out("put the sponge on the plate, then the cube in the caddy")
    rows = read_dataset(dataset)
    assert len(rows) == 200
    assert not [row for row in rows if is_held_out(f"{row.prompt} {row.steps}")]
    assert all((dataset.parent / row.image).is_file() for row in rows)


def test_a_bad_row_is_named_by_its_line(tmp_path):
    write_text(tmp_path / "rows.jsonl", '\n{"image": "a.png"}\n')
    with pytest.raises(InputError, match="line 2"):
        read_dataset(tmp_path / "rows.jsonl")


def test_a_packed_loss_equals_the_library_loss_on_each_response():
    vlm, picture = SmolVlm(), random_pictures(1)[0][:128, :128]
    assert vlm.end_token not in vlm.tokens("<end_of_utterance>")
    processor = AutoProcessor.from_pretrained(model_folder(DEFAULT_MODEL), image_seq_len=4)
    turns = {"shut it": "close the door", "hi": "no: chat"}
    expected = 0.0
    for prompt, answer in turns.items():
        inputs = processor(
            text=f"<|im_start|>User: Plan.<image> {prompt}<end_of_utterance>\n"
            f"Assistant: {answer}<end_of_utterance>",
            images=[picture],
            do_image_splitting=False,
            size={"longest_edge": 128},
            max_image_size={"longest_edge": 128},
            return_tensors="pt",
        )
        count, labels = len(vlm.answer_tokens(answer)), inputs["input_ids"].clone()
        labels[:, :-count] = -100
        expected += vlm.network(**inputs, labels=labels).loss.item() * count
    rows = [Row(image="", context="Plan.", prompt=p, steps=[a]) for p, a in turns.items()]
    (pack,) = pack_rows(vlm, rows)
    assert response_loss(vlm, pack, vlm.see(picture)).item() == pytest.approx(expected, rel=1e-3)


def test_training_lowers_the_loss_and_writes_an_adapter(dataset, tmp_path):
    row = Row(image=read_dataset(dataset)[0].image, context="Plan.", prompt="hi", steps=["no"])
    write_text(dataset.with_name("one.jsonl"), row.model_dump_json())
    losses = train_adapter(dataset.with_name("one.jsonl"), tmp_path, TrainingSettings(epochs=4))
    assert losses[-1] < losses[0]
    weights = load_file(tmp_path / "adapter_model.safetensors")
    assert all(w.dtype == torch.float16 and w.any() for w in weights.values())


def test_scores_keep_refusals_apart_from_wrong_plans():
    assert (
        outline(load_library()[1][1] + load_library()[4][1]) == "put(cup, cabinet) push(top drawer)"
    )
    assert read_cases()[0].plan == "put(sponge, plate)"
    pairs = [("a", "a"), ("a", "b"), ("a", ""), ("a", ""), ("", ""), ("", "a")]
    outcomes = [Outcome(Case(instruction="", plan=want), got, "", 2.0) for want, got in pairs]
    assert summarise(outcomes) == {
        "tasks": 4,
        "right": 1,
        "needlessly_refused": 2,
        "wrong": 1,
        "non_tasks": 2,
        "rightly_refused": 1,
        "median_plan_seconds": 2.0,
    }
