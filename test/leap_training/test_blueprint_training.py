"""The planners' data set, loss and trainer, on SmolVLM2 with tiny random weights."""

from itertools import islice

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoProcessor, SmolVLMForConditionalGeneration

from leap_core.failures import InputError
from leap_core.files import write_text
from leap_core.pictures import write_picture
from leap_core.pretrained import load_pretrained, model_folder
from leap_core.vlm.answerer import Answerer
from leap_core.vlm.backend import VlmSettings
from leap_core.vlm.model import DEFAULT_MODEL, SmolVlm
from leap_training.blueprint.evaluation import CASES, Case, Outcome, outline, read_cases, summarise
from leap_training.blueprint.family import TrainingSettings
from leap_training.blueprint.rows import Row, read_rows, write_rows
from leap_training.blueprint.scenes import random_pictures
from leap_training.blueprint.simulated import training_texts, write_simulated
from leap_training.blueprint.smolvlm import SmolVlmFamily
from leap_training.blueprint.trainer import train
from leap_training.blueprint.wordings import is_held_out
from primitive_assembler.library import load_library


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder, config = tmp_path_factory.mktemp("tiny"), load_pretrained(AutoConfig, DEFAULT_MODEL)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config.vision_config.update({**sizes, "num_attention_heads": 2})
    config.text_config.update(
        {**sizes, "num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 8}
    )
    torch.manual_seed(0)
    model = SmolVLMForConditionalGeneration(config)
    for weight in model.parameters():  # large enough for the loss to depend on every input
        torch.nn.init.normal_(weight, std=0.5)
    model.save_pretrained(folder)
    for path in model_folder(DEFAULT_MODEL).glob("*token*.json"):
        (folder / path.name).symlink_to(path)
    return str(folder)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "rows.jsonl"
    for index, picture in enumerate(islice(random_pictures(), 2)):
        write_picture(path.with_name(f"{index}.jpg"), picture)
    write_rows(path, [Row(image=f"{index}.jpg", prompt="hi", steps=["no"]) for index in range(2)])
    return path


def test_the_texts_leave_out_the_evaluation_tasks():
    assert is_held_out("put the blue cup on the plate")
    assert is_held_out("put the cube on the cabinet")
    assert is_held_out("put the cup on the cabinet, then close the top drawer")
    assert is_held_out("put the sponge on the plate, then the cube in the caddy")
    assert not [text for text in islice(training_texts(), 300) if is_held_out(str(text))]


def test_a_simulated_set_has_worded_rows_and_counts(tmp_path):
    write_simulated(tmp_path / "rows.jsonl", rows=3, scenes=1)
    rows = read_rows(tmp_path / "rows.jsonl")
    assert [row.points is None for row in rows] == [True] * 3 + [False] * 4
    assert all(row.steps == [str(len(row.points))] for row in rows[3:])


def test_a_bad_row_is_named_by_its_line(tmp_path):
    write_text(tmp_path / "rows.jsonl", '\n{"image": "a.png"}\n')
    with pytest.raises(InputError, match="line 2"):
        read_rows(tmp_path / "rows.jsonl")


def test_a_packed_loss_equals_the_library_loss_on_each_response(tiny, tmp_path):
    family = SmolVlmFamily(TrainingSettings(model=tiny, image_size=128), "lora", tmp_path)
    vlm, picture = family._vlm, next(random_pictures())[:128, :128]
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
        assert loss.item() == pytest.approx(expected, rel=1e-4)


def test_training_resumes_and_writes_an_adapter(tiny, dataset, tmp_path):
    def run(**changes):
        settings = TrainingSettings(
            model=tiny, validation=0.5, changes={"save_every": 1, **changes}
        )
        return train(dataset, tmp_path, settings)["planner"]

    first = run(updates=2)
    uninterrupted = load_file(tmp_path / "adapter_model.safetensors")
    (tmp_path / "checkpoints/planner/checkpoint-2/trainer_state.json").unlink()
    assert (first["resumed"], run(updates=2)["resumed"]) == (False, True)
    weights = load_file(tmp_path / "adapter_model.safetensors")
    assert all(torch.equal(weights[name], uninterrupted[name]) for name in weights)
    assert all(w.dtype == torch.float16 and w.any() for w in weights.values())
    with pytest.raises(InputError, match="other rank"):
        run(updates=2, rank=2)


def test_full_training_changes_the_vision_tower_too(tiny, dataset, tmp_path):
    train(dataset, tmp_path, TrainingSettings(model=tiny, method="full", changes={"warmup": 0}))
    trained = Answerer(VlmSettings(model=str(tmp_path), adapter=str(tmp_path))).vlm
    picture = next(random_pictures())
    assert not torch.equal(SmolVlm(tiny).features(picture), trained.features(picture))


def test_full_training_refuses_an_adapter_to_start_from(tiny, dataset, tmp_path):
    with pytest.raises(InputError, match="--method lora"):
        train(dataset, tmp_path, TrainingSettings(model=tiny, method="full", start_from="adapter"))


def test_a_counter_learns_from_points(tiny, tmp_path):
    def picture(points):
        image = np.zeros((288, 384, 3), np.uint8)
        for x, y in points:
            image[y : y + 8, x : x + 8] = 255
        return image

    rows = [Row(image="0.png", prompt="hi", steps=["no"])]
    scenes = [[], [(64, 64)], [(192, 128), (320, 32)]]
    for index, points in enumerate(scenes):
        write_picture(tmp_path / f"{index}.png", picture(points))
        shares = [((x + 4) / 384, (y + 4) / 288) for x, y in points]
        rows.append(Row(image=f"{index}.png", prompt="dot", steps=["-"], points=shares))
    for name, part, updates in (("words", rows[:1], 1), ("dots", rows[1:], 60)):
        write_rows(tmp_path / name, part)
        train(
            tmp_path / name,
            tmp_path / "out",
            TrainingSettings(model=tiny, changes={"updates": updates}),
        )
    answerer = Answerer(VlmSettings(model=tiny, adapter=str(tmp_path / "out")))
    assert [answerer.count("dot", picture(points)) for points in scenes] == [0, 1, 2]
    assert answerer.count("cup", picture([])) is None


def test_scores_keep_refusals_apart_from_wrong_plans():
    assert (
        outline(load_library()[1][1] + load_library()[4][1]) == "put(cup, cabinet) push(top drawer)"
    )
    assert read_cases(CASES / "tasks.yaml")[0].plan == "put(sponge, plate)"
    pairs = [("a", "a"), ("a", "b"), ("a", ""), ("a", ""), ("", ""), ("", "a")]
    outcomes = [Outcome(Case("T1", "", want), got, "", 2.0) for want, got in pairs]
    summary = summarise(outcomes)
    assert len(summary.pop("misses")) == 4
    assert summary == {
        "tasks": 4,
        "right": 1,
        "needlessly_refused": 2,
        "wrong": 1,
        "non_tasks": 2,
        "rightly_refused": 1,
        "median_plan_seconds": 2.0,
    }
