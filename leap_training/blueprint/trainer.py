"""LEAP's supervised fine-tuning, of all weights or of a LoRA adapter, on transformers' Trainer."""

import hashlib
import json
import random
import shutil
from collections.abc import Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from pydantic import ValidationError
from transformers import AutoConfig, PrinterCallback, Trainer, TrainerCallback, set_seed
from transformers import TrainingArguments as Arguments

from leap_core.commands import console
from leap_core.failures import InputError
from leap_core.files import describe, write_text
from leap_core.pretrained import load_pretrained
from leap_training.blueprint.family import Family, Recipe, TrainingSettings
from leap_training.blueprint.rows import Row, read_rows

# By the `model_type` of a checkpoint's configuration.
FAMILIES = {
    "smolvlm": "leap_training.blueprint.smolvlm:SmolVlmFamily",
    "qwen3_vl": "leap_training.blueprint.qwen:QwenFamily",
}
# Where a family is listed here, rows with points train this in place of its language model.
COUNTERS = {"smolvlm": "leap_training.blueprint.counter:CounterFamily"}
MAX_VALIDATION_PICTURES = 500


def train(dataset: Path, out: Path, settings: TrainingSettings) -> dict[str, Any]:
    """Train into `out`, from its last checkpoint if it has one. Returns each part's figures."""
    rows = read_rows(dataset)
    kind = load_pretrained(AutoConfig, settings.model).model_type
    if kind not in FAMILIES:
        raise InputError(f"{settings.model} is a {kind}; we train {', '.join(FAMILIES)}")
    counts = [row for row in rows if row.points is not None and kind in COUNTERS]
    plans = [row for row in rows if row.points is None or kind not in COUNTERS]
    if plans and counts and settings.method == "full":
        raise InputError(
            "full training changes the tower that the counter reads; train on the rows without "
            "points first, then on those with points and that result as --model"
        )
    parts = {"planner": (FAMILIES, plans), "counter": (COUNTERS, counts)}
    return {
        name: _fit(resolve_name(families[kind]), part, dataset.parent, out, name, settings)
        for name, (families, part) in parts.items()
        if part
    }


def split_rows(rows: Sequence[Row], share: float, seed: int) -> tuple[list[Row], list[Row]]:
    """Training and validation rows, which have no picture in common."""
    pictures = list(dict.fromkeys(row.image for row in rows))
    count = min(round(share * len(pictures)), MAX_VALIDATION_PICTURES)
    held = set(random.Random(seed).sample(pictures, count))
    return [r for r in rows if r.image not in held], [r for r in rows if r.image in held]


def _fit(
    kind: type[Family],
    rows: Sequence[Row],
    folder: Path,
    out: Path,
    name: str,
    settings: TrainingSettings,
) -> dict[str, Any]:
    default = next(iter(kind.RECIPES))
    method = settings.method if settings.method in kind.RECIPES else default
    if settings.start_from and name == "planner" and method != "lora":
        raise InputError("--start-from takes an adapter, and so needs --method lora")
    try:
        by_epochs = {"updates": 0} if "epochs" in settings.changes else {}
        recipe = Recipe(**{**kind.RECIPES[method].model_dump(), **by_epochs, **settings.changes})
    except ValidationError as error:
        raise InputError(describe(error)) from error
    if not (usable := [row for row in rows if kind.learns_from(row)]):
        raise InputError(f"{settings.model} learns from blueprints, and the data set has none")
    if len(usable) < len(rows):
        console.print(f"Leaving out {len(rows) - len(usable)} rows that are no blueprints")
    training, validation = split_rows(usable, settings.validation, settings.seed)
    checkpoints = out / "checkpoints" / name
    arguments = _arguments(recipe, settings, checkpoints, bool(validation))
    with arguments.main_process_first(local=False):
        resume = _last_checkpoint(checkpoints, rows, recipe, settings)
    set_seed(settings.seed)
    family = kind(settings, method, folder)
    examples = family.examples(training)
    trainer = Trainer(
        _with_lora(family.model, recipe, settings) if method == "lora" else family.model,
        arguments,
        data_collator=family.collate,
        train_dataset=examples,
        eval_dataset=family.examples(validation) if validation else None,
        processing_class=family.processor,
        callbacks=[_Progress()],
    )
    trainer.remove_callback(PrinterCallback)
    loss = trainer.train(resume_from_checkpoint=resume).training_loss
    finished = checkpoints / "finished"
    trainer.save_model(str(finished))
    if trainer.is_world_process_zero():
        family.save(finished)
        for path in finished.iterdir():
            if path.suffix not in (".bin", ".md"):  # pickled arguments, and an empty model card
                path.replace(out / path.name)
        shutil.rmtree(finished)
    state = trainer.state
    return {
        "updates": state.global_step,
        "resumed": resume is not None,
        "loss": loss,
        "validation_loss": state.best_metric,
        "chosen_update": state.best_global_step or state.global_step,
    }


def _arguments(
    recipe: Recipe, settings: TrainingSettings, checkpoints: Path, validates: bool
) -> Arguments:
    gpu = torch.cuda.is_available()
    workers = recipe.loader_workers if gpu else 0
    arguments = Arguments(
        output_dir=str(checkpoints),
        learning_rate=recipe.learning_rate,
        per_device_eval_batch_size=recipe.micro_batch,
        num_train_epochs=recipe.epochs,
        max_steps=recipe.updates or -1,
        warmup_steps=recipe.warmup,
        lr_scheduler_type=recipe.schedule,
        weight_decay=recipe.weight_decay,
        adam_beta2=recipe.beta2,
        bf16=recipe.bf16 and gpu and torch.cuda.is_bf16_supported(),
        gradient_checkpointing=recipe.gradient_checkpointing,
        use_cpu=not gpu,
        dataloader_pin_memory=gpu,
        dataloader_num_workers=workers,
        # Python 3.14's default would send each worker the collator, with the whole model.
        dataloader_multiprocessing_context="fork" if workers else None,
        save_steps=recipe.save_every,
        save_total_limit=settings.keep,
        eval_strategy="steps" if validates else "no",
        eval_steps=recipe.save_every,
        load_best_model_at_end=validates,
        prediction_loss_only=True,
        label_names=["labels"],
        remove_unused_columns=False,
        logging_steps=max(1, recipe.save_every // 5),
        disable_tqdm=True,
        report_to="none",
        seed=settings.seed,
    )
    # Trainer would fall back on DataParallel, which splits pictures wrongly.
    if arguments.n_gpu > 1:
        raise InputError(
            "use `accelerate launch` for several GPUs, or CUDA_VISIBLE_DEVICES for one"
        )
    share = max(1, round(recipe.batch / arguments.world_size))
    micro_batch = max(size for size in range(1, recipe.micro_batch + 1) if share % size == 0)
    arguments.per_device_train_batch_size = micro_batch
    arguments.gradient_accumulation_steps = share // micro_batch
    if (batch := share * arguments.world_size) != recipe.batch and arguments.process_index == 0:
        console.print(f"{arguments.world_size} processes make the batch {batch}")
    return arguments


def _with_lora(model: Any, recipe: Recipe, settings: TrainingSettings) -> torch.nn.Module:
    if settings.start_from:
        # Without this file PEFT would turn to the hub, or to a pickle.
        if not Path(settings.start_from, "adapter_model.safetensors").is_file():
            raise InputError(f"{settings.start_from} holds no adapter_model.safetensors")
        return PeftModel.from_pretrained(model, settings.start_from, is_trainable=True)
    config = LoraConfig(
        r=recipe.rank,
        lora_alpha=2 * recipe.rank,
        lora_dropout=recipe.dropout,
        target_modules=recipe.target_modules,
    )
    return get_peft_model(model, config)


def _last_checkpoint(
    checkpoints: Path, rows: Sequence[Row], recipe: Recipe, settings: TrainingSettings
) -> str | None:
    """The newest whole checkpoint, provided that the same data and settings made it."""
    digest = hashlib.sha256()
    for row in rows:
        digest.update(row.model_dump_json().encode())
    run = {
        "rows": digest.hexdigest(),
        **settings.model_dump(exclude={"changes", "keep"}),
        **recipe.model_dump(),
    }
    record = checkpoints / "run.json"
    # Trainer writes its state last, so a checkpoint that was cut short has none.
    whole = [state.parent for state in checkpoints.glob("checkpoint-*/trainer_state.json")]
    if not whole:
        write_text(record, json.dumps(run, indent=2))
        return None
    earlier = json.loads(record.read_bytes()) if record.is_file() else {}
    if changed := [key for key, value in run.items() if earlier.get(key) != value]:
        raise InputError(
            f"{checkpoints} is of a run with other {', '.join(changed)}; "
            "choose another --out, or remove that folder"
        )
    return str(max(whole, key=lambda path: int(path.name.rpartition("-")[2])))


class _Progress(TrainerCallback):
    """Reports on standard error, which leaves standard output to the result."""

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        losses = [f"{k} {v:.4f}" for k, v in kwargs["logs"].items() if k in ("loss", "eval_loss")]
        if losses and state.is_world_process_zero:
            console.print(f"[{state.global_step}/{state.max_steps}]", *losses)
