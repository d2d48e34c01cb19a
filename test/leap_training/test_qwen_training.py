import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tiny_qwen import save_tiny_qwen

from leap_core.chat import CutShort
from leap_core.failures import InputError
from leap_core.local_chat import LocalChat, encode_turn
from leap_core.pictures import write_picture
from leap_planner.step_lists import blueprint_prompt
from leap_training.blueprint import qwen
from leap_training.blueprint.family import IGNORED, TrainingSettings
from leap_training.blueprint.rows import Row, write_rows
from leap_training.blueprint.trainer import split_rows, train

QUICK = {"batch": 2, "micro_batch": 1, "updates": 4, "save_every": 2, "learning_rate": 0.01}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_tiny_qwen(tmp_path_factory.mktemp("qwen"))


@pytest.fixture
def few_tokens(monkeypatch):
    monkeypatch.setattr(qwen, "VISUAL_TOKENS", (1, 4))


def make_rows(folder, sizes=((64, 64),) * 4):
    rows = []
    for index, size in enumerate(sizes):
        picture = np.random.default_rng(index).integers(0, 256, (*size, 3), np.uint8)
        write_picture(folder / f"{index}.png", picture)
        steps = ["open the box", "put the pen in the box"][: 1 + index % 2]
        rows.append(Row(image=f"{index}.png", prompt="tidy up" + "!" * index, steps=steps))
    write_rows(folder / "rows.jsonl", rows)
    return rows


def weights(folder):
    (path,) = folder.glob("*model.safetensors")
    return load_file(path)


def same(ours, theirs):
    return ours.keys() == theirs.keys() and all(ours[key].equal(theirs[key]) for key in ours)


def test_the_defaults_are_the_papers():
    full, lora = qwen.QwenFamily.RECIPES.values()
    assert (full.learning_rate, full.batch, full.weight_decay) == (1.5e-5, 36, 0.01)
    assert (lora.learning_rate, lora.rank, lora.dropout, lora.micro_batch) == (2e-4, 16, 0.05, 4)
    assert (lora.updates, np.ceil(lora.warmup * lora.updates)) == (7000, 800)


def test_pictures_keep_their_shape_within_256_to_768_tokens(model, tmp_path):
    rows = make_rows(tmp_path, [(48, 64), (480, 640), (720, 1280)])
    family = qwen.QwenFamily(TrainingSettings(model=model), "full", tmp_path)
    batch = family.collate(rows)
    assert (batch["image_grid_thw"][:, 1:] // 2).tolist() == [[14, 19], [15, 20], [20, 36]]
    tokens = (batch["input_ids"] == family.model.config.image_token_id).sum(dim=1)
    assert tokens.tolist() == [266, 300, 720]
    with pytest.raises(InputError, match="4096 tokens"):
        family.examples([rows[0].model_copy(update={"prompt": "x" * 4000})])


def test_the_loss_is_that_of_the_responses_to_the_planners_prompt(model, tmp_path, few_tokens):
    rows = make_rows(tmp_path, [(32, 64), (64, 64)])
    family = qwen.QwenFamily(TrainingSettings(model=model), "full", tmp_path)
    batch, tokenizer, losses = family.collate(rows), family.processor.tokenizer, []
    responses = ["1) open the box", "1) open the box\n2) put the pen in the box"]
    for row, response, labels in zip(rows, responses, batch["labels"], strict=True):
        wanted = labels[labels != IGNORED]
        assert tokenizer.decode(wanted) == f"{response}<|im_end|>"
        asked = encode_turn(family.processor, [row.picture(tmp_path), blueprint_prompt(row.prompt)])
        tails = {"input_ids": wanted, "attention_mask": 1 + 0 * wanted}
        for key, tail in (tails | {"mm_token_type_ids": 0 * wanted}).items():
            asked[key] = torch.cat([asked[key], tail[None]], dim=1)
        logits = family.model(**asked).logits[0, -len(wanted) - 1 : -1]
        losses += torch.nn.functional.cross_entropy(logits, wanted, reduction="none").tolist()
    assert family.model(**batch).loss.item() == pytest.approx(np.mean(losses), rel=1e-5)


@pytest.mark.parametrize("method", ["full", "lora"])
def test_training_resumes_exactly_and_loads_for_planning(model, tmp_path, few_tokens, method):
    rows, out = make_rows(tmp_path), tmp_path / "out"
    settings = TrainingSettings(model=model, method=method, changes=QUICK, validation=0)
    train(tmp_path / "rows.jsonl", out, settings)
    whole = {name: value.clone() for name, value in weights(out).items()}
    (out / "checkpoints/planner/checkpoint-4/trainer_state.json").unlink()  # as if killed there
    assert train(tmp_path / "rows.jsonl", out, settings)["planner"]["resumed"]
    assert same(weights(out), whole)

    trained = LocalChat(str(out), 120) if method == "full" else LocalChat(model, 120, str(out))
    before, after = LocalChat(model, 120)._model.state_dict(), trained._model.state_dict()
    changed = {name.split(".")[-2] for name in before if not before[name].equal(after[name])}
    if method == "lora":
        assert changed == {"q_proj", "k_proj", "v_proj", "o_proj"}
    else:
        assert changed > {"qkv", "linear_fc2", "q_proj", "embed_tokens"}
    assert trained._processor.image_processor.size["longest_edge"] == 4 * 32 * 32
    with pytest.raises(CutShort):
        trained.ask([rows[0].picture(tmp_path), blueprint_prompt("tidy up")], max_tokens=2)


def test_the_best_checkpoint_is_kept_though_later_ones_are_worse(model, tmp_path, few_tokens):
    rows, out = make_rows(tmp_path), tmp_path / "out"
    training, (unlike,) = split_rows(rows, 0.25, seed=0)
    unlike = unlike.model_copy(update={"steps": ["Z" * 80]})
    write_rows(tmp_path / "rows.jsonl", sorted([*training, unlike], key=lambda row: row.image))
    changes = QUICK | {"batch": 1, "save_every": 1, "warmup": 0}
    settings = TrainingSettings(model=model, changes=changes, validation=0.25)
    chosen = train(tmp_path / "rows.jsonl", out, settings)["planner"]["chosen_update"]
    best, last = (out / f"checkpoints/planner/checkpoint-{update}" for update in (chosen, 4))
    history = json.loads((last / "trainer_state.json").read_text())["log_history"]
    assert chosen == min((h["eval_loss"], h["step"]) for h in history if "eval_loss" in h)[1] < 3
    assert same(weights(out), weights(best))
    assert not same(weights(out), weights(last))
    LocalChat(str(best), 120)


@pytest.mark.slow
def test_two_processes_learn_what_one_does(model, tmp_path):
    make_rows(tmp_path)
    # They meet through a file, since torch's rendezvous server would listen beyond loopback.
    start = (
        "import os, torch.distributed as d; from leap_training.cli import main; "
        "d.init_process_group('gloo', os.environ['MEETING'], None, 2, int(os.environ['RANK'])); "
        "main()"
    )
    command = [sys.executable, "-c", start, "blueprint"]
    command += [tmp_path / "rows.jsonl", "--model", model, "--out", tmp_path / "two", "--json"]
    # With the whole data set in each update, the order of the rows does not matter.
    changes = QUICK | {"batch": 4, "learning_rate": 1e-3}
    command += [f"--set={key}={value}" for key, value in changes.items()]
    group = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}
    group |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "CUDA_VISIBLE_DEVICES": ""}

    def run_both(meeting):
        group["MEETING"] = (tmp_path / meeting).as_uri()
        both = [
            subprocess.Popen(
                command,
                env=os.environ | group | {"RANK": rank, "LOCAL_RANK": rank},
                stdout=subprocess.PIPE,
            )
            for rank in "01"
        ]
        try:
            printed = [process.communicate(timeout=300)[0] for process in both]
        finally:
            for process in both:
                process.kill()
        assert [process.returncode for process in both] == [0, 0]
        return json.loads(b"".join(printed))["planner"]

    assert run_both("first")["updates"] == 4
    shutil.rmtree(tmp_path / "two/checkpoints/planner/checkpoint-4")
    assert run_both("second")["resumed"]
    train(tmp_path / "rows.jsonl", tmp_path / "one", TrainingSettings(model=model, changes=changes))
    torch.testing.assert_close(
        weights(tmp_path / "two"), weights(tmp_path / "one"), atol=1e-4, rtol=0
    )
