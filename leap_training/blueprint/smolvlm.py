"""How SmolVLM2 is trained: many questions packed behind one copy of their context and picture."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import torch
from safetensors.torch import load_file, save_file

from leap_core.vlm.model import STEP_SEPARATOR, SmolVlm
from leap_training.blueprint.family import IGNORED, Family, Method, Recipe, TrainingSettings
from leap_training.blueprint.rows import Row

PACK_TOKENS = 220  # a pack is closed past this, as attention grows with its square
CACHED_PICTURES = 4096


@dataclass(frozen=True)
class Pack:
    """Rows that share the context and the picture of `first`."""

    first: Row
    turns: list[tuple[list[int], list[int]]]  # the tokens of each request and its answer


class SmolVlmFamily(Family):
    """LoRA adapts the language model; full training changes the vision tower too."""

    RECIPES: ClassVar[dict[Method, Recipe]] = {
        "lora": Recipe(
            learning_rate=1e-3,
            batch=2,
            warmup=0.03,
            beta2=0.98,
            save_every=100,
            rank=8,
            target_modules=r".*text_model.*_proj",
        ),
        "full": Recipe(learning_rate=5e-5, batch=8, warmup=0.03),
    }

    def __init__(self, settings: TrainingSettings, method: Method, folder: Path) -> None:
        super().__init__(settings, method, folder)
        self._vlm = SmolVlm(settings.model, settings.image_size)
        self.model = self._vlm.network.requires_grad_(method == "full")
        self._features = lru_cache(CACHED_PICTURES)(self._encode)
        self._rows: dict[str, Row] = {}

    def examples(self, rows: Sequence[Row]) -> list[Pack]:
        groups: dict[tuple[str, str], list[Pack]] = defaultdict(list)
        for row in rows:
            self._rows[row.image] = row
            packs = groups[row.context, row.image]
            if not packs or sum(len(r) + len(a) for r, a in packs[-1].turns) > PACK_TOKENS:
                packs.append(Pack(row, []))
            answer = self._vlm.answer_tokens(STEP_SEPARATOR.join(row.steps))
            packs[-1].turns.append((self._vlm.request_tokens(row.prompt), answer))
        return [pack for packs in groups.values() for pack in packs]

    def collate(self, examples: Sequence[Pack]) -> dict[str, Any]:
        """One sequence, in which each row sees its pack's prefix and itself."""
        tokens: list[int] = []
        labels: list[int] = []
        positions: list[int] = []
        masks = []
        for pack in examples:
            prefix = self._vlm.context_tokens(pack.first.context) + self._vlm.image_tokens
            tokens += prefix
            labels += [IGNORED] * len(prefix)
            positions += range(len(prefix))
            owners = [0] * len(prefix)
            for owner, (request, answer) in enumerate(pack.turns, start=1):
                read = request + answer[:-1]
                tokens += read
                labels += [IGNORED] * (len(request) - 1) + answer
                positions += range(len(prefix), len(prefix) + len(read))
                owners += [owner] * len(read)
            owner_of = torch.tensor(owners)
            masks.append(((owner_of[:, None] == owner_of) | (owner_of == 0)).tril())
        wanted = torch.tensor(labels)
        scored = (wanted != IGNORED).nonzero()[:, 0]
        return {
            **self._inputs(torch.tensor([tokens]), [pack.first for pack in examples]),
            "attention_mask": torch.block_diag(*masks)[None, None],
            "position_ids": torch.tensor([positions]),
            "logits_to_keep": scored,  # the output layer is a fifth of the model
            "labels": wanted[scored][None],
            "shift_labels": wanted[scored][None],
            "use_cache": False,
        }

    def save(self, out: Path) -> None:
        if self.method == "full":
            self._vlm.tokenizer.save_pretrained(out)
            return
        weights, config = out / "adapter_model.safetensors", out / "adapter_config.json"
        save_file({name: value.half() for name, value in load_file(weights).items()}, weights)
        weights.chmod(0o644)
        # The other keys are defaults, which an older PEFT would not know.
        keys = ("peft_type", "r", "lora_alpha", "target_modules")
        kept = {key: json.loads(config.read_bytes())[key] for key in keys}
        kept["base_model_name_or_path"] = self.settings.model
        config.write_text(json.dumps(kept, indent=2) + "\n")

    def _inputs(self, tokens: torch.Tensor, rows: Sequence[Row]) -> dict[str, torch.Tensor]:
        if self.method == "full":
            pixels = [self._vlm.pixels(row.picture(self.folder)) for row in rows]
            return {"input_ids": tokens, "pixel_values": torch.stack(pixels)[None]}
        features = torch.cat([self._features(row.image) for row in rows])
        return {"inputs_embeds": self._vlm.embed(tokens[0].tolist(), features).cpu()[None]}

    def _encode(self, image: str) -> torch.Tensor:
        return self._vlm.features(self._rows[image].picture(self.folder))
