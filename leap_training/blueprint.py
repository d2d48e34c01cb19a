"""Trains the planners' LoRA adapter with LEAP's objective: a loss on the response alone."""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from peft import LoraConfig, PeftModel, get_peft_model_state_dict
from PIL import Image
from pydantic import Field
from safetensors.torch import save_file
from transformers import get_linear_schedule_with_warmup

from leap_core.failures import InputError
from leap_core.files import Strict, atomic_path, write_text
from leap_core.vlm.model import DEFAULT_IMAGE_SIZE, DEFAULT_MODEL, STEP_SEPARATOR, SmolVlm
from leap_training.blueprint_data import Row, read_dataset

IGNORED = -100  # the label of a position that has no loss
PACK_TOKENS = 260  # attention grows with the square of this
PACKS_PER_UPDATE = 2


class TrainingSettings(Strict):
    """LoRA on the language model; the vision tower stays as it is."""

    model: str = Field(default=DEFAULT_MODEL, description="SmolVLM2 checkpoint, by name or folder")
    start_from: str = Field(default="", description="Folder of an adapter to train further")
    rank: int = Field(default=8, ge=1, le=256, description="Rank of a new adapter")
    learning_rate: float = Field(default=1e-3, gt=0, le=0.1, description="Peak learning rate")
    epochs: int = Field(default=1, ge=1, description="Passes over the data")
    image_size: int = Field(
        default=DEFAULT_IMAGE_SIZE, ge=64, le=512, multiple_of=64, description="Pixels a side"
    )
    seed: int = Field(default=0, ge=0, description="Seeds the new weights and the order of rows")


@dataclass(frozen=True)
class Pack:
    """Rows that share a context and an image, which are then computed once for them all."""

    context: str
    image: str
    turns: list[tuple[list[int], list[int]]]  # the tokens of each request and its answer


def pack_rows(vlm: SmolVlm, rows: Sequence[Row]) -> list[Pack]:
    """Put every row in one pack of about `PACK_TOKENS` tokens."""
    groups: dict[tuple[str, str], list[Pack]] = defaultdict(list)
    for row in rows:
        packs = groups[row.context, row.image]
        if not packs or sum(len(r) + len(a) for r, a in packs[-1].turns) > PACK_TOKENS - 40:
            packs.append(Pack(row.context, row.image, []))
        answer = vlm.answer_tokens(STEP_SEPARATOR.join(row.steps))
        packs[-1].turns.append((vlm.request_tokens(row.prompt), answer))
    return [pack for packs in groups.values() for pack in packs]


def response_loss(vlm: SmolVlm, pack: Pack, image: torch.Tensor) -> torch.Tensor:
    """The summed cross-entropy of the answers. Each row sees the shared prefix and itself."""
    prefix = torch.cat([vlm.embed(vlm.context_tokens(pack.context)), image])
    start = len(prefix)
    tokens: list[int] = []
    labels, owners, positions = [IGNORED] * start, [0] * start, list(range(start))
    for owner, (request, answer) in enumerate(pack.turns, start=1):
        read = request + answer[:-1]
        tokens += read
        labels += [IGNORED] * (len(request) - 1) + answer
        owners += [owner] * len(read)
        positions += range(start, start + len(read))
    owner_of = torch.tensor(owners)
    visible = ((owner_of[:, None] == owner_of) | (owner_of == 0)).tril()
    hidden = vlm.decoder(
        inputs_embeds=torch.cat([prefix, vlm.embed(tokens)])[None],
        attention_mask=visible[None, None],
        position_ids=torch.tensor([positions]),
        use_cache=False,
    ).last_hidden_state[0]
    wanted = torch.tensor(labels)
    logits = vlm.network.lm_head(hidden[wanted != IGNORED])
    return torch.nn.functional.cross_entropy(logits, wanted[wanted != IGNORED], reduction="sum")


def train_adapter(
    dataset: Path,
    out: Path,
    settings: TrainingSettings,
    progress: Callable[[int, int, float], None] = lambda update, updates, loss: None,
) -> list[float]:
    """Write a PEFT adapter to the folder `out`; return each update's mean loss for a token."""
    rows = read_dataset(dataset)
    torch.manual_seed(settings.seed)
    vlm = SmolVlm(settings.model, settings.image_size)
    # The vision tower is frozen, so each picture is encoded once.
    images = {name: _see(vlm, dataset.parent / name) for name in {row.image for row in rows}}
    adapted = _attach_adapter(vlm, settings)
    packs, shuffler = pack_rows(vlm, rows), random.Random(settings.seed)
    order = [pack for _ in range(settings.epochs) for pack in shuffler.sample(packs, len(packs))]
    batches = [order[i : i + PACKS_PER_UPDATE] for i in range(0, len(order), PACKS_PER_UPDATE)]

    weights = [weight for weight in adapted.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, settings.learning_rate, betas=(0.9, 0.98), fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 30, len(batches))
    losses = []
    for batch in batches:
        answer_tokens = sum(len(answer) for pack in batch for _, answer in pack.turns)
        total = 0.0
        for pack in batch:
            loss = response_loss(vlm, pack, images[pack.image]) / answer_tokens
            torch.autograd.backward(loss)
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(total)
        progress(len(losses), len(batches), total)
        if len(losses) % 50 == 0 or len(losses) == len(batches):
            _save(adapted, out, settings)
    return losses


def _see(vlm: SmolVlm, path: Path) -> torch.Tensor:
    try:
        with Image.open(path) as picture:
            return vlm.see(np.asarray(picture.convert("RGB")))
    except OSError as error:
        raise InputError(f"{path}: {error}") from error


def _attach_adapter(vlm: SmolVlm, settings: TrainingSettings) -> PeftModel:
    if settings.start_from:
        return PeftModel.from_pretrained(vlm.decoder, settings.start_from, is_trainable=True)
    config = LoraConfig(r=settings.rank, lora_alpha=2 * settings.rank, target_modules=r".*_proj")
    return PeftModel(vlm.decoder, config)


def _save(adapted: PeftModel, out: Path, settings: TrainingSettings) -> None:
    """PEFT's own format, but in half precision and written atomically."""
    trained = get_peft_model_state_dict(adapted, save_embedding_layers=False)  # "auto" asks the hub
    weights = {name: value.half() for name, value in trained.items()}
    with atomic_path(out / "adapter_model.safetensors") as scratch:
        save_file(weights, scratch)
    config = adapted.peft_config["default"]
    kept = {key: getattr(config, key) for key in ("peft_type", "r", "lora_alpha", "target_modules")}
    kept["base_model_name_or_path"] = settings.model
    write_text(out / "adapter_config.json", json.dumps(kept, indent=2) + "\n")
