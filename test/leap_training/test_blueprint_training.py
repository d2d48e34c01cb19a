"""The planners' data set, loss and trainer, on the real model."""

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoProcessor

from leap_core.failures import InputError
from leap_core.files import write_text
from leap_core.pictures import write_picture
from leap_core.pretrained import model_folder
from leap_core.vlm.model import DEFAULT_MODEL
from leap_training.blueprint.evaluation import Case, Outcome, outline, read_cases, summarise
from leap_training.blueprint.family import TrainingSettings
from leap_training.blueprint.rows import Row, read_rows, write_rows
from leap_training.blueprint.simulated import random_pictures, write_dataset
from leap_training.blueprint.smolvlm import SmolVlmFamily
from leap_training.blueprint.trainer import train
from leap_training.blueprint.wordings import is_held_out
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
    rows = read_rows(dataset)
    assert len(rows) == 200
    assert not [row for row in rows if is_held_out(f"{row.prompt} {row.steps}")]
    assert all((dataset.parent / row.image).is_file() for row in rows)


def test_a_bad_row_is_named_by_its_line(tmp_path):
    write_text(tmp_path / "rows.jsonl", '\n{"image": "a.png"}\n')
    with pytest.raises(InputError, match="line 2"):
        read_rows(tmp_path / "rows.jsonl")


def test_a_packed_loss_equals_the_library_loss_on_each_response(tmp_path):
    family = SmolVlmFamily(TrainingSettings(image_size=128), "lora", tmp_path)
    vlm, picture = family._vlm, random_pictures(1)[0][:128, :128]
    write_picture(tmp_path / "a.png", picture)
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
    rows = [Row(image="a.png", context="Plan.", prompt=p, steps=[a]) for p, a in turns.items()]
    (pack,) = family.examples(rows)
    for family.method in ("lora", "full"):
        loss = family.model(**family.collate([pack, pack]), num_items_in_batch=2).loss
        assert loss.item() == pytest.approx(expected, rel=1e-3)


def test_training_resumes_and_writes_an_adapter(dataset, tmp_path):
    images = {row.image for row in read_rows(dataset)}
    small = dataset.with_name("small.jsonl")
    write_rows(small, [Row(image=image, prompt="hi", steps=["no"]) for image in images])

    def run(**changes):
        settings = TrainingSettings(validation=0.5, changes={"save_every": 1, **changes})
        return train(small, tmp_path, settings)["planner"]

    first = run(updates=2)
    uninterrupted = load_file(tmp_path / "adapter_model.safetensors")
    (tmp_path / "checkpoints/planner/checkpoint-2/trainer_state.json").unlink()
    assert (first["resumed"], run(updates=2)["resumed"]) == (False, True)
    weights = load_file(tmp_path / "adapter_model.safetensors")
    assert all(torch.equal(weights[name], uninterrupted[name]) for name in weights)
    assert all(w.dtype == torch.float16 and w.any() for w in weights.values())
    with pytest.raises(InputError, match="other rank"):
        run(updates=2, rank=2)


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
